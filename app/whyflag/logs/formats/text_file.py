"""Events as plain text: Event Viewer's General tab, wevtutil, Format-List and Splunk's raw export."""

import re
from collections.abc import Iterator
from typing import TextIO

from whyflag.errors import DamageError
from whyflag.limits import MAX_RECORD_CHARACTERS
from whyflag.logs.formats.buffer import Record, lines_of
from whyflag.logs.messages import BLOCK_HEADING, names_script_block

_OPENING = re.compile(r"[^:=(\r\n]{0,60}+.?")
_DIGITS = re.compile(r"\d++")


def read_text(stream: TextIO) -> Iterator[Record]:
    """A record starts at each line that opens as the first one does, and at a second script block."""
    lines: list[str] = []
    shape, start, size, has_block = None, 1, 0, False
    for number, line in enumerate(lines_of(stream), start=1):
        if shape is None and line.strip("\ufeff \t\r\n"):
            shape, start, lines = _shape(line), number, []
        is_block = bool((heading := BLOCK_HEADING.search(line)) and names_script_block(line, heading))
        if lines and (_shape(line) == shape or (is_block and has_block)):
            yield _record(lines, start, size)
            lines, start, size, has_block = [], number, 0, False
        size, has_block = size + len(line), has_block or is_block
        if size <= MAX_RECORD_CHARACTERS or not lines:
            lines.append(line)
    if shape is not None:
        yield _record(lines, start, size)


def _shape(line: str) -> str:
    return _DIGITS.sub("0", _OPENING.findall(line[:100].lstrip("\ufeff"))[0])


def _record(lines: list[str], start: int, size: int) -> Record:
    if size > MAX_RECORD_CHARACTERS:
        return start, DamageError(f"line {start}", "the record that starts here is too long")
    return start, {"_raw": "".join(lines).lstrip("\ufeff")}
