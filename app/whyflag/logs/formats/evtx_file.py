"""Windows' own .evtx files, a chunk at a time: the library says nothing of a file that was cut short."""

import io
import json
import struct
import zlib
from collections.abc import Iterator
from itertools import count
from typing import BinaryIO

from evtx import PyEvtxParser

from whyflag.errors import DamageError, InvalidInputError
from whyflag.logs.formats.buffer import Record

MAGIC = b"ElfFile\0"
_CHUNK_MAGIC, _RECORD_MAGIC = b"ElfChnk\0", b"**\0\0"
_FILE_HEADER, _CHUNK, _CHUNK_HEADER, _SMALLEST_RECORD = 4096, 65_536, 512, 28
_CHUNK_COUNT_AT, _USED_SIZE_AT = 42, 48
_DECODER = json.JSONDecoder(strict=False)


def read_evtx(stream: BinaryIO) -> Iterator[Record]:
    header = stream.read(_FILE_HEADER)
    if not header.startswith(MAGIC) or len(header) < _FILE_HEADER:
        raise InvalidInputError("this is no event log, or its header is damaged")
    (claimed,) = struct.unpack_from("<H", header, _CHUNK_COUNT_AT)
    for number in count():
        chunk, place = stream.read(_CHUNK), f"chunk {number + 1}, at byte {_FILE_HEADER + number * _CHUNK:,}"
        if chunk != bytes(len(chunk)):
            yield from _records(header, chunk, place)
        elif chunk and number < claimed and claimed > 1:  # a log that was never written has one blank chunk
            yield None, DamageError(place, "the chunk is blank, and the file's header says that it is in use")
        if len(chunk) < _CHUNK:
            if number + bool(chunk) < claimed:
                yield None, DamageError(place, f"the file ends here, and its header names {claimed} chunks")
            return


def _records(header: bytes, chunk: bytes, place: str) -> Iterator[Record]:
    used, checksum = struct.unpack_from("<II", chunk.ljust(_CHUNK_HEADER, b"\0"), _USED_SIZE_AT)
    end, whole = _whole_records(chunk, used if _CHUNK_HEADER < used <= _CHUNK else _CHUNK)
    # The library is shown only the whole records, or it would fill a cut one with blanks.
    sound = bytearray((_CHUNK_MAGIC + chunk[len(_CHUNK_MAGIC) : end]).ljust(_CHUNK, b"\0"))
    struct.pack_into("<I", sound, _USED_SIZE_AT, end)
    read = 0
    for record in _parsed(header + sound, whole):
        read += 1
        yield None, record
    if len(chunk) < min(max(used, _CHUNK_HEADER), _CHUNK):
        yield None, DamageError(place, f"the file is cut inside this chunk, after {read} of its records")
    elif read < whole or end != used or not chunk.startswith(_CHUNK_MAGIC):
        yield None, DamageError(place, f"the chunk is damaged; {read} of its records could be read")
    elif checksum and checksum != zlib.crc32(chunk[_CHUNK_HEADER:used]):
        yield None, DamageError(place, "the chunk's checksum is wrong, so its records may have been altered")


def _whole_records(chunk: bytes, used: int) -> tuple[int, int]:
    """Where the chain of whole records ends, and how many there are."""
    end, whole = _CHUNK_HEADER, 0
    while end + _SMALLEST_RECORD <= min(used, len(chunk)) and chunk.startswith(_RECORD_MAGIC, end):
        (size,) = struct.unpack_from("<I", chunk, end + len(_RECORD_MAGIC))
        if size < _SMALLEST_RECORD or end + size > len(chunk):
            break
        end, whole = end + size, whole + 1
    return end, whole


def _parsed(log: bytes, most: int) -> Iterator[object]:
    try:
        records = PyEvtxParser(io.BytesIO(log), number_of_threads=1, indent=False).records_json()
    except (RuntimeError, OSError):
        return
    for _ in range(most):
        try:
            if isinstance(record := next(records, None), dict):
                yield _DECODER.decode(record["data"])
        except (RuntimeError, OSError, ValueError, RecursionError):
            continue  # the caller counts it as lost, and the library goes on with the next
