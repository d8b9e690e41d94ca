"""Tells what decoded bytes are: text, compressed text, a program or other data."""

import re
import zlib
from contextlib import suppress
from typing import NamedTuple

from whyflag.text.allowance import Allowance

_GZIP_MAGIC = b"\x1f\x8b\x08"
_SECURE_STRING = b"\xef\xae\x3d\xd9\xdd\x75"
_ZLIB_MAGICS = (b"x\x01", b"x\x5e", b"x\x9c", b"x\xda")
_GZIP, _ZLIB, _RAW_DEFLATE = 31, 15, -15  # zlib's window bits for each container
_SAMPLE = 4096
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f\x7f-\x9f\ufffd]")
# Other alphabets have few zero bytes in UTF-16. Half of all units fall in here, so chance rarely gives ten.
_COMMON_WRITING = re.compile(
    r"[\t\n\r -~\xa0-\u06ff\u2010-\u2026\u3000-\u30ff\u4e00-\u9fff\uac00-\ud7a3\uff01-\uff5e]{10,}"
)
_STEP = 65_536
# Raw deflate has no magic number and short words often inflate by chance, so these must end cleanly.
_SHORTEST_CUT_DEFLATE = 96


class Payload(NamedTuple):
    kind: str
    text: str | None = None
    cut: bool = False
    data: bytes | None = None  # if it is no text


def read_payload(data: bytes, encoding: str, allowance: Allowance) -> Payload:
    """`encoding` names the kind of layer if the bytes are plain text."""
    if data.startswith(_GZIP_MAGIC):
        return _inflate(data, "gzip", allowance) or Payload("binary", cut=True)
    if data.startswith(_SECURE_STRING):  # it looks like text, and holds only ciphertext
        return Payload("binary")
    # Deflate comes first, because a very repetitive stream can pass for text.
    inflated = _inflate(data, "deflate", allowance)
    if inflated is not None and not inflated.cut:
        return inflated
    text = as_text(data)
    # Only base64: in hexadecimal, digests and XOR-ed text too often look like it.
    if (
        text is None
        and encoding == "base64"
        and _COMMON_WRITING.fullmatch(data[:_SAMPLE].decode("utf-16-le", "replace"))
    ):
        text = data.decode("utf-16-le", "replace")
    if text is not None:
        return Payload(encoding, text[: allowance.take(len(text))])
    if data.startswith(b"MZ"):
        return Payload("executable", data=data)
    return inflated or Payload("binary", data=data)


def as_text(data: bytes) -> str | None:
    """The bytes as UTF-16LE or UTF-8, or None if they are neither."""
    sample = data[:_SAMPLE]
    wide = sample.startswith(b"\xff\xfe") or 4 * sample[1::2].count(0) > len(sample)
    codec = "utf-16-le" if wide else "utf-8"
    opening = sample.decode(codec, "replace")
    return data.decode(codec, "replace").removeprefix("\ufeff") if is_text(opening) else None


def is_text(text: str) -> bool:
    opening = text[:_SAMPLE]
    return bool(opening) and 20 * len(_NOT_TEXT.findall(opening)) <= len(opening)


def _inflate(data: bytes, kind: str, allowance: Allowance) -> Payload | None:
    stream = zlib.decompressobj(
        _GZIP if kind == "gzip" else _ZLIB if data.startswith(_ZLIB_MAGICS) else _RAW_DEFLATE
    )
    try:
        opening = stream.decompress(data, _SAMPLE)
    except zlib.error:
        return None
    if as_text(opening) is None and not opening.startswith(b"MZ"):
        return Payload("binary", cut=len(opening) < _SAMPLE and not stream.eof) if kind == "gzip" else None
    if opening.startswith(b"MZ"):
        return Payload("executable", data=_inflate_program(stream, opening, allowance))

    inflated = bytearray(opening)
    with suppress(zlib.error):  # what came before the damage is still shown
        while len(inflated) <= allowance.left and (more := stream.decompress(stream.unconsumed_tail, _STEP)):
            inflated += more
    # Data after the end may be a further gzip member, which .NET would read too.
    whole = stream.eof and not stream.unused_data.startswith(_GZIP_MAGIC)
    granted = allowance.take(len(inflated))
    if kind == "deflate" and len(data) < _SHORTEST_CUT_DEFLATE and (stream.unused_data or not whole):
        return None
    return Payload(kind, as_text(bytes(inflated[:granted])) or "", cut=not whole and granted == len(inflated))


def _inflate_program(stream: "zlib._Decompress", opening: bytes, allowance: Allowance) -> bytes | None:
    """None unless it is whole, since the hash of a part would mislead."""
    with suppress(zlib.error):
        data = opening + stream.decompress(stream.unconsumed_tail, allowance.binary_left + 1)
        allowance.fell_short |= len(data) > allowance.binary_left
        allowance.binary_left = max(0, allowance.binary_left - len(data))
        return data if stream.eof else None
    return None
