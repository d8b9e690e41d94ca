"""Text encodings, streams and compression."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field

from whyflag.text.allowance import Allowance
from whyflag.text.powershell.evaluator.conversions import to_bytes, to_characters, to_integer, to_text
from whyflag.text.powershell.evaluator.values import CannotEvaluateError, Object, Value

CODECS = {
    name: codec
    for codec, names in {
        "utf-8": "utf8 utf-8 65001",
        "ascii": "ascii us-ascii 20127",
        "utf-16-le": "unicode utf-16 utf-16le 1200",
        "utf-16-be": "bigendianunicode utf-16be 1201",
        "utf-32-le": "utf32 utf-32 12000",
        "utf-7": "utf7 utf-7 65000",
        "cp1252": "default windows-1252 1252",
        "latin-1": "latin1 iso-8859-1 28591",
        "cp437": "ibm437 437",
    }.items()
    for name in names.split()
}
WINDOW_BITS = {"gzipstream": 31, "zlibstream": 15, "deflatestream": -15}


@dataclass
class Encoding(Object):
    codec: str
    type_name = "text.encoding"

    def call_getstring(self, data: Value, start: Value = 0, count: Value = None) -> str:
        return part_of(data, start, count).decode(self.codec, "replace")

    def call_getchars(self, data: Value) -> Value:
        return to_characters(self.call_getstring(data))

    def call_getbytes(self, text: Value) -> bytearray:
        return bytearray(to_text(text, "").encode(self.codec, "replace"))


def part_of(data: Value, start: Value, count: Value) -> bytearray:
    first = to_integer(start)
    return to_bytes(data)[first : None if count is None else first + to_integer(count)]


@dataclass
class Stream(Object):
    """A MemoryStream, or one that transforms another, which it reads at once or writes on closing."""

    allowance: Allowance
    data: bytearray = field(default_factory=bytearray)
    position: int = 0
    inner: "Stream | None" = None
    transform: Callable[[bytes], bytes] | None = None
    was_written: bool = False
    type_name = "io.stream"

    def read_rest(self, most: int | None = None) -> bytearray:
        if self.inner and self.transform and not self.was_written:
            inner, self.inner = self.inner, None
            self.data = self.allowance.sized(bytearray(self.transform(bytes(inner.read_rest()))))
        rest = self.data[self.position : None if most is None else self.position + most]
        self.position += len(rest)
        return self.allowance.sized(rest)

    def get(self, name: str) -> Value:
        return {"length": len(self.data), "position": self.position}[name]

    def set(self, name: str, value: Value) -> None:
        if name != "position":
            raise CannotEvaluateError
        self.position = to_integer(value)

    def call_seek(self, offset: Value, origin: Value = 0) -> int:
        self.position = (
            to_integer(offset) + {"0": 0, "begin": 0, "2": len(self.data)}[to_text(origin).lower()]
        )
        return self.position

    def call_write(self, data: Value, start: Value = 0, count: Value = None) -> None:
        written = self.allowance.sized(part_of(data, start, count))
        self.allowance.check_size(len(self.data) + len(written))
        self.data[self.position : self.position + len(written)] = written
        self.position, self.was_written = self.position + len(written), True

    def call_writebyte(self, value: Value) -> None:
        self.call_write([value])

    def call_read(self, buffer: bytearray, start: Value, count: Value) -> int:
        rest, first = self.read_rest(to_integer(count)), to_integer(start)
        buffer[first : first + len(rest)] = rest
        return len(rest)

    def call_readbyte(self) -> int:
        return next(iter(self.read_rest(1)), -1)

    def call_copyto(self, other: "Stream", *_: Value) -> None:
        other.call_write(self.read_rest())

    def call_toarray(self) -> bytearray:
        return bytearray(self.data)

    def call_close(self) -> None:
        if self.inner and self.transform and self.was_written:
            inner, self.inner = self.inner, None
            inner.call_write(bytearray(self.transform(bytes(self.data))))

    def call_flush(self) -> None:
        pass

    call_dispose = call_flushfinalblock = call_close
    call_getbuffer = call_toarray


def decompressing(kind: str, inner: Stream, mode: Value, *_: Value) -> Stream:
    def inflate(data: bytes) -> bytes:
        try:
            return zlib.decompressobj(WINDOW_BITS[kind]).decompress(data, inner.allowance.longest_value + 1)
        except zlib.error:
            raise CannotEvaluateError from None

    if to_text(mode).lower() not in ("decompress", "0") or not isinstance(inner, Stream):
        raise CannotEvaluateError
    return Stream(inner.allowance, inner=inner, transform=inflate)


@dataclass
class StreamReader(Object):
    stream: Stream
    encoding: Value = None
    type_name = "io.streamreader"

    def call_readtoend(self) -> str:
        data, given = (
            self.stream.read_rest(),
            self.encoding.codec if isinstance(self.encoding, Encoding) else "utf-8",
        )
        codec = (
            "utf-16"
            if data.startswith(b"\xff\xfe")
            else "utf-8"
            if data.startswith(b"\xef\xbb\xbf")
            else given
        )
        return data.decode(codec, "replace").removeprefix("\ufeff")

    def call_close(self) -> None:
        pass

    call_dispose = call_close
