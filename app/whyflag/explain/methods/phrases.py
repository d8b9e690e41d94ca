"""Gathers chosen tokens into highlights, joining neighbours into a phrase such as "poor story"."""

import re
from collections import defaultdict

from whyflag.explain.methods.case import Pick
from whyflag.text.tokens import SUBMITTED, Tokens

LONGEST_PHRASE = 40  # characters
_JOINER = re.compile(r"[ \t-]{0,3}")


class Phrases:
    """At most `limit` highlights in each layer. An encoded region counts as one in its parent."""

    def __init__(self, text: str, tokens: Tokens, limit: int) -> None:
        self._text, self._tokens, self._limit = text, tokens, limit
        self._phrases: defaultdict[int, list[Pick]] = defaultdict(list)
        self._regions: defaultdict[int, set[int]] = defaultdict(set)  # each layer's highlighted children

    def __len__(self) -> int:
        return self._count(SUBMITTED)

    def room(self) -> int:
        return self._limit - len(self)

    def picks(self) -> list[Pick]:
        return [pick for picks in self._phrases.values() for pick in picks]

    def add(self, position: int, value: float) -> range:
        """Add a token if there is room, and return the tokens that are now accounted for."""
        tokens = self._tokens
        layer = int(tokens.layer[position])
        child = tokens.layer_anchored_at(position)
        if child is None and (joined := self._join(layer, position, value)):
            return joined
        if not self._open(layer if child is None else child):
            return range(0)
        if child is None and self._count(layer) >= self._limit:
            return range(0) if layer == SUBMITTED else tokens.region(layer)
        self._phrases[layer if child is None else -2 - child].append(Pick(position, position, value))
        return range(position, position + 1)

    def _count(self, layer: int) -> int:
        return len(self._phrases[layer]) + len(self._regions[layer])

    def _open(self, layer: int) -> bool:
        """Highlight the regions that lead to a layer, if each has room."""
        if layer == SUBMITTED:
            return True
        parent = self._tokens.layers[layer].parent
        if layer not in self._regions[parent]:
            if self._count(parent) >= self._limit or not self._open(parent):
                return False
            self._regions[parent].add(layer)
        return True

    def _join(self, layer: int, position: int, value: float) -> range:
        tokens, phrases = self._tokens, self._phrases[layer]
        text = self._text if layer == SUBMITTED else tokens.layers[layer].text
        for place, phrase in enumerate(phrases):
            if position == phrase.last + 1 or position == phrase.first - 1:
                left = min(position, phrase.last)
                first, last = min(position, phrase.first), max(position, phrase.last)
                left = phrase.last if position > phrase.last else position
                if tokens.ends[last] - tokens.starts[first] <= LONGEST_PHRASE and _JOINER.fullmatch(
                    text, tokens.ends[left], tokens.starts[left + 1]
                ):
                    phrases[place] = Pick(first, last, phrase.value + value)
                    return range(position, position + 1)
        return range(0)
