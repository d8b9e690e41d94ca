"""Writes a small .evtx file, whose records are binary XML with no templates."""

import struct
import zlib

_CHUNK_HEADER, _CHUNK_SIZE, _FILE_HEADER = 512, 65_536, 4096


def _counted(text):
    wide = text.encode("utf-16-le")
    return struct.pack("<H", len(wide) // 2) + wide


def _name(chunk, name):
    chunk += struct.pack("<IIH", len(chunk) + 4, 0, 0) + _counted(name) + b"\0\0"


def _element(chunk, tag, content, name=None):
    """`content` is a string, or the arguments of each child."""
    chunk += struct.pack("<BI", 0x41 if name else 0x01, 0)
    start = len(chunk)
    _name(chunk, tag)
    if name:
        chunk += struct.pack("<IB", 27 + len(_counted(name)), 0x06)
        _name(chunk, "Name")
        chunk += b"\x05\x01" + _counted(name)
    chunk += b"\x02"
    if isinstance(content, str):
        chunk += b"\x05\x01" + _counted(content)
    else:
        for child in content:
            _element(chunk, *child)
    chunk += b"\x04"
    struct.pack_into("<I", chunk, start - 4, len(chunk) - start)


def _chunk(records):
    chunk, start = bytearray(_CHUNK_HEADER), 0
    for number, record in enumerate(records, start=1):
        start = len(chunk)
        chunk += struct.pack("<4sIQQ", b"**\0\0", 0, number, 133 * 10**15) + b"\x0f\x01\x01\0"
        _element(chunk, "Event", [("EventData", [("Data", value, name) for name, value in record.items()])])
        chunk += struct.pack("<BI", 0, size := len(chunk) + 5 - start)
        struct.pack_into("<I", chunk, start + 4, size)
    count, checksum = len(records), zlib.crc32(chunk[_CHUNK_HEADER:])
    struct.pack_into("<8s4Q4I", chunk, 0, b"ElfChnk", 1, count, 1, count, 128, start, len(chunk), checksum)
    struct.pack_into("<I", chunk, 124, zlib.crc32(chunk[:120] + chunk[128:_CHUNK_HEADER]))
    return chunk.ljust(_CHUNK_SIZE, b"\0")


def event_log(*chunks):
    """Each chunk is a list of records."""
    last, count = len(chunks) - 1, sum(map(len, chunks))
    header = struct.pack("<8s3QI4H", b"ElfFile", 0, last, count + 1, 128, 1, 3, _FILE_HEADER, len(chunks))
    header = header.ljust(124, b"\0") + struct.pack("<I", zlib.crc32(header.ljust(120, b"\0")))
    return header.ljust(_FILE_HEADER, b"\0") + b"".join(map(_chunk, chunks))
