"""Joins chosen tokens into highlights that a person reads as one thing, such as "poor story"."""

import re

from whyflag.explain.methods.case import Pick
from whyflag.text.document import SUBMITTED
from whyflag.text.tokens import Tokens

LONGEST_PHRASE = 40  # characters; a single token may be longer
_BETWEEN_WORDS = re.compile(r"[ \t]{0,3}")


class Phrases:
    """At most `limit` of them. A token beside a phrase joins it, and so needs no room."""

    def __init__(self, text: str, tokens: Tokens, limit: int) -> None:
        self._text, self._tokens, self.room = text, tokens, limit
        self._by_first: dict[int, Pick] = {}
        self._by_last: dict[int, Pick] = {}

    def __len__(self) -> int:
        return len(self._by_first)

    @property
    def picks(self) -> list[Pick]:
        return list(self._by_first.values())

    def add(self, position: int, value: float, must_join: bool = False) -> bool:
        """Says whether there was a place for the token."""
        phrase, joined = Pick(position, position, value), 0
        for other in (self._by_last.get(position - 1), self._by_first.get(position + 1)):
            if other and self._can_join(*sorted([phrase, other])):
                del self._by_first[other.first], self._by_last[other.last]
                first, last = min(phrase.first, other.first), max(phrase.last, other.last)
                phrase, joined = Pick(first, last, phrase.value + other.value), joined + 1
        if not joined and (must_join or not self.room):
            return False
        self._by_first[phrase.first] = self._by_last[phrase.last] = phrase
        self.room += joined - 1
        return True

    def _can_join(self, left: Pick, right: Pick) -> bool:
        tokens, layer = self._tokens, int(self._tokens.layer[left.last])
        text = self._text if layer == SUBMITTED else tokens.layers[layer].text
        return bool(
            layer == tokens.layer[right.first]
            and tokens.ends[right.last] - tokens.starts[left.first] <= LONGEST_PHRASE
            and tokens.layer_anchored_at(left.last) is None
            and tokens.layer_anchored_at(right.first) is None
            and _BETWEEN_WORDS.fullmatch(text, tokens.ends[left.last], tokens.starts[right.first])
        )
