"""Makes a highlight in code one that can be read: a statement, or the whole stretch that hid a layer."""

import re
from bisect import bisect_right
from collections import defaultdict

from whyflag.text.document import SUBMITTED
from whyflag.text.tokens import Tokens

Extent = tuple[int, int]

_REACH = 120  # characters to each side
_WORD = re.compile(r"[^\W\d_]{3}")
_TO_STATEMENT_END = re.compile(r"[^;\r\n]*")
_CUT_WORD = re.compile(r"\w+\Z")


class Widening:
    def __init__(self, text: str, tokens: Tokens) -> None:
        self._text, self._tokens = text, tokens
        self._hiding: defaultdict[int, list[Extent]] = defaultdict(list)  # by layer; none overlap
        for layer in sorted(tokens.layers, key=lambda each: (each.start, -each.end)):
            extents = self._hiding[layer.parent]
            if layer.is_hidden and (not extents or layer.start >= extents[-1][1]):
                extents.append((layer.start, layer.end))

    def widened(self, layer: int, extent: Extent, passage: Extent | None) -> Extent:
        if layer == SUBMITTED and passage:
            extent = min(extent[0], passage[0]), max(extent[1], passage[1])
        hiding = self._hiding[layer]
        before = bisect_right(hiding, extent[1] - 1, key=lambda each: each[0]) - 1
        if before >= 0 and extent[0] < hiding[before][1]:
            extent = min(extent[0], hiding[before][0]), max(extent[1], hiding[before][1])
        text = self._text if layer == SUBMITTED else self._tokens.layers[layer].text
        if layer == SUBMITTED and (passage or _WORD.search(text, *extent)):
            return extent
        return statement_around(text, *extent)


def statement_around(text: str, start: int, end: int, reach: int = _REACH) -> Extent:
    """At most `reach` characters to each side."""
    before, after = text[max(0, start - reach) : start][::-1], text[end : end + reach]
    return start - _length_in_statement(before, reach), end + _length_in_statement(after, reach)


def _length_in_statement(rest: str, reach: int) -> int:
    own = _TO_STATEMENT_END.findall(rest)[0]
    return len((_CUT_WORD.sub("", own) if len(own) == reach else own).rstrip())
