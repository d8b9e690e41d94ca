"""Splits a command line into arguments, by the rules of Microsoft's C runtime."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# Backslashes are special only before a quote. Inside quotes, two quotes make one.
_PIECE = re.compile(r'(?:[^\\" \t\r\n]++|\\++(?!"))++|(?P<slashes>\\*+)(?P<quotes>"++)|[ \t]++|[\r\n]')


class Argument(NamedTuple):
    text: str
    start: int
    end: int


def split_arguments(line: str, position: int = 0) -> Iterator[Argument]:
    """Up to the first line end outside quotes."""
    pieces: list[str] = []
    start, is_quoted = None, False
    for piece in _PIECE.finditer(line, position):
        written = piece[0]
        if not is_quoted and written[0] in " \t\r\n":
            if start is not None:
                yield Argument("".join(pieces), start, piece.start())
            if written[0] in "\r\n":
                return
            pieces, start = [], None
            continue
        start = piece.start() if start is None else start
        if not piece["quotes"]:
            pieces.append(written)
            continue
        slashes, escaped = divmod(len(piece["slashes"]), 2)
        pieces.append("\\" * slashes + '"' * escaped)
        if quotes := len(piece["quotes"]) - escaped:
            doubled, closing = divmod(quotes - (not is_quoted), 2)  # outside quotes, the first opens them
            pieces.append('"' * doubled)
            is_quoted = not closing
    if start is not None:
        yield Argument("".join(pieces), start, len(line))
