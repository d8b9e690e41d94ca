"""Splits a document by a pattern, with each decoded layer set in line after its encoded region."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import accumulate, count

import numpy as np
from numpy.typing import NDArray

from whyflag.limits import MAX_DISTINCT_WORDS, MAX_TOKENS
from whyflag.schema import Notice
from whyflag.text.document import SUBMITTED, Document
from whyflag.text.memo import remembered
from whyflag.text.tokens import Tokens

TOKEN_LIMIT = Notice(
    code="size_limit", message="The text has too many tokens or distinct words, so its end is unread."
)

COMBINING_MARKS = r"\u0300-\u036f\u3099\u309a"  # a word can hold é as one code point, or as e and a mark

_TOKENS_PER_SPLIT = 65_536
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_MARKUP = {"<break>", "<symbol>"}


def split_document(document: Document, pattern: re.Pattern[str], canonical: Callable[[str], str]) -> Tokens:
    """The pattern's one group is the whole token, and it must not look behind. `canonical` gives its key."""
    builder = _Builder(document, pattern)
    try:
        builder.add_layer(SUBMITTED)
    except _FullError:
        return builder.build(canonical, [TOKEN_LIMIT])
    return builder.build(canonical, [])


def readable(keys: Sequence[str]) -> NDArray[np.bool_]:
    return np.fromiter(map(_is_readable, keys), bool, len(keys))


@remembered
def _is_readable(key: str) -> bool:
    return key not in _MARKUP and _LETTER_OR_DIGIT.search(key) is not None


class _FullError(Exception):
    """There is more to add, and no room for it."""


class _Builder:
    """Collects tokens with no Python step per token: scripts run to millions of them."""

    def __init__(self, document: Document, pattern: re.Pattern[str]) -> None:
        self._document, self._pattern = document, pattern
        self._spellings: defaultdict[str, int] = defaultdict(count().__next__)
        self._index, self._starts, self._ends, self._layer = (array("i") for _ in range(4))
        self._anchors: list[int] = []

    @property
    def _room(self) -> int:
        """How many more tokens are sure to fit."""
        return min(MAX_TOKENS - len(self._index), MAX_DISTINCT_WORDS - len(self._spellings))

    def add_layer(self, layer: int) -> None:
        code, position = self._document.code[layer], 0
        for region in code.regions:
            self._add_words(code.text[position : region.start], position, layer)
            if self._room <= 0:
                raise _FullError
            self._index.append(self._spellings[f"<{region.kind}>"])
            self._starts.append(region.start)
            self._ends.append(region.end)
            self._layer.append(layer)
            if region.layer is not None:
                self._anchors.append(len(self._index) - 1)
                self.add_layer(region.layer)
            position = region.end
        self._add_words(code.text[position:], position, layer)

    def _add_words(self, text: str, offset: int, layer: int) -> None:
        while self._room > 0:
            # The limits are checked between splits, so the last split may pass the one on words.
            most = min(_TOKENS_PER_SPLIT, MAX_TOKENS - len(self._index))
            parts = self._pattern.split(text, most)  # gap, token, gap, ..., token, the rest
            ends = array("i", accumulate(map(len, parts), initial=offset))
            self._index.extend(map(self._spellings.__getitem__, parts[1::2]))
            self._starts += ends[1:-1:2]
            self._ends += ends[2::2]
            self._layer += array("i", [layer]) * (len(parts) // 2)
            if len(parts) // 2 < most:
                return
            text, offset = parts[-1], ends[-2]
        if self._pattern.search(text):
            raise _FullError

    def build(self, canonical: Callable[[str], str], unread: list[Notice]) -> Tokens:
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        key_of_spelling = np.fromiter(map(numbers.__getitem__, map(canonical, self._spellings)), np.int32)
        keys = list(numbers)
        return Tokens(
            keys=keys,
            readable=readable(keys),
            index=key_of_spelling[np.asarray(self._index)],
            starts=np.asarray(self._starts),
            ends=np.asarray(self._ends),
            layer=np.asarray(self._layer),
            layers=self._document.layers,
            anchors=self._anchors,
            unread=unread,
            is_code=self._document.language != "plain",
        )
