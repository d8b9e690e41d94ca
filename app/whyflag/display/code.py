"""Code as HTML, with line numbers and highlights. What lies far from a highlight is left out."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from whyflag.display.html import abridged

_WHOLE, _CONTEXT, _OPENING = 40, 2, 10  # lines
_LONGEST_STRETCH = 600  # characters
_LINE_END = re.compile(r"\r\n|\r|\n")


def numbered(text: str, marks: Sequence[tuple[int, int]]) -> str:
    endings = list(_LINE_END.finditer(text.rstrip("\r\n")))
    starts, ends = (
        [0, *(each.end() for each in endings)],
        [*(each.start() for each in endings), len(text.rstrip("\r\n"))],
    )
    shown = set(range(len(starts) if len(starts) <= _WHOLE else _OPENING))
    for start, _ in marks:
        line = bisect_right(starts, start) - 1
        shown.update(range(max(0, line - _CONTEXT), min(len(starts), line + _CONTEXT + 1)))
    rows, following = [], 0
    for line in [*sorted(shown), len(starts)]:
        if line > following:
            rows.append(f"<div><i></i><span><i>[{line - following:,} lines left out]</i></span></div>")
        if line < len(starts):
            rows.append(
                f"<div><i>{line + 1}</i><span>{_marked(text, starts[line], ends[line], marks)}</span></div>"
            )
        following = line + 1
    return f'<div class="code">{"".join(rows)}</div>'


def _marked(text: str, position: int, line_end: int, marks: Sequence[tuple[int, int]]) -> str:
    pieces = []
    for start, end in sorted(marks):
        start, end = max(start, position), min(end, line_end)
        if start < end:
            pieces.append(abridged(text[position:start], _LONGEST_STRETCH))
            pieces.append(f"<mark>{abridged(text[start:end], _LONGEST_STRETCH)}</mark>")
            position = end
    return "".join(pieces) + abridged(text[position:line_end], _LONGEST_STRETCH)
