"""Gathers chosen tokens into highlights that a person reads as one thing, such as "poor story"."""

import re
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from whyflag.explain.methods.case import Pick
from whyflag.text.document import SUBMITTED
from whyflag.text.tokens import Tokens

LONGEST_PHRASE = 40  # characters; a single token may be longer
LONGEST_BRIDGE = 5  # tokens from a phrase's edge to the next one that is worth including
LONGEST_GAP, BLANKS = 3, " \t"  # between a phrase's words lie at most so many of these
BREAKS = "'\"()[]"  # these and white space end a blob
SHORTEST_BLOB = 60
BLOB_DIGITS = 0.15

_JOINER = re.compile(f"[{BLANKS}]{{0,{LONGEST_GAP}}}")
_UNBROKEN = re.compile(rf"[^\s{re.escape(BREAKS)}]*+")


class Phrases:
    """At most `limit` highlights in each layer. An encoded region counts as one in its parent."""

    def __init__(self, text: str, tokens: Tokens, limit: int) -> None:
        self._text, self._tokens, self._limit = text, tokens, limit
        self._taken: set[int] = set()
        self._counts: defaultdict[int, int] = defaultdict(int)
        self._highlighted_layers = {SUBMITTED}
        self.picks: list[Pick] = []
        self.total = 0.0  # of the picks' values

    def __len__(self) -> int:
        return self._counts[SUBMITTED]

    @property
    def is_full(self) -> bool:
        return all(self._counts[layer] >= self._limit for layer in self._highlighted_layers)

    def room(self, position: int) -> int:
        """How many more highlights fit in this token's layer."""
        return self._limit - self._counts[int(self._tokens.layer[position])]

    def add(self, position: int, values: Mapping[int, float], least: float) -> range:
        """Highlight a token, with those beside it whose value is at least `least`, if there is room.

        Returns the tokens that the detector need not be shown again.
        """
        tokens = self._tokens
        layer, anchored = int(tokens.layer[position]), tokens.layer_anchored_at(position)
        if position in self._taken or not self._highlight_region(layer if anchored is None else anchored):
            return range(0)
        first = last = position
        if anchored is None:
            if self._counts[layer] >= self._limit:
                return range(0) if layer == SUBMITTED else tokens.region(layer)
            self._counts[layer] += 1
            if blob := self._blob_around(position):
                first, last = blob
            else:
                last = self._extend(position, position, 1, values, least)
                first = self._extend(position, last, -1, values, least)
        phrase = range(first, last + 1)
        self._taken.update(phrase)
        self.picks.append(Pick(first, last, sum(max(values.get(each, 0), 0) for each in phrase)))
        self.total += self.picks[-1].value
        return phrase

    def widen(self, values: Mapping[int, float], least: float) -> None:
        """`values` are of tokens that no highlight holds yet."""
        for number, (first, last, value) in enumerate(self.picks):
            if self._tokens.layer_anchored_at(first) is None:
                last = self._extend(last, first, 1, values, least)
                first = self._extend(first, last, -1, values, least)
                self._taken.update(range(first, last + 1))
                added = sum(max(values.get(each, 0), 0) for each in range(first, last + 1))
                self.picks[number] = Pick(first, last, value + added)

    def _blob_around(self, position: int) -> tuple[int, int] | None:
        """The first and last token of data in a home-made encoding, such as `4d%5a%90`, around this one."""
        tokens, layer = self._tokens, int(self._tokens.layer[position])
        text, at = self._text_of(layer), int(tokens.starts[position])
        nearby = text[slice(*_unbroken_run(text, at, SHORTEST_BLOB))]
        if len(nearby) < SHORTEST_BLOB or sum(map(str.isdigit, nearby)) < BLOB_DIGITS * len(nearby):
            return None
        start, end = _unbroken_run(text, at, len(text))
        inside = np.flatnonzero((tokens.layer == layer) & (tokens.starts >= start) & (tokens.ends <= end))
        if position not in inside or any(inside[0] <= taken <= inside[-1] for taken in self._taken):
            return None
        return int(inside[0]), int(inside[-1])

    def _text_of(self, layer: int) -> str:
        return self._text if layer == SUBMITTED else self._tokens.layers[layer].text

    def _highlight_region(self, layer: int) -> bool:
        """Make room for the regions that lead to a layer, or return False."""
        if layer not in self._highlighted_layers:
            parent = self._tokens.layers[layer].parent
            if self._counts[parent] >= self._limit or not self._highlight_region(parent):
                return False
            self._counts[parent] += 1
            self._highlighted_layers.add(layer)
        return True

    def _extend(self, edge: int, other_end: int, step: int, values: Mapping[int, float], least: float) -> int:
        place, gain = edge, 0.0
        while abs((place := place + step) - edge) <= LONGEST_BRIDGE and self._joins(place, step, other_end):
            gain += values.get(place, 0)
            if values.get(place, 0) > 0 and gain >= least * abs(place - edge):
                edge, gain = place, 0.0
        return edge

    def _joins(self, place: int, step: int, other_end: int) -> bool:
        """Whether a token is a word that directly adjoins the phrase, and fits in it."""
        tokens = self._tokens
        if not 0 <= place < len(tokens) or place in self._taken or not tokens.readable[tokens.index[place]]:
            return False
        layer, left = int(tokens.layer[place]), min(place, place - step)
        return bool(
            layer == tokens.layer[other_end]
            and tokens.layer_anchored_at(place) is None
            and tokens.ends[max(place, other_end)] - tokens.starts[min(place, other_end)] <= LONGEST_PHRASE
            and _JOINER.fullmatch(self._text_of(layer), tokens.ends[left], tokens.starts[left + 1])
        )


def _unbroken_run(text: str, at: int, reach: int) -> tuple[int, int]:
    before, after = (
        _UNBROKEN.match(text[max(0, at - reach) : at][::-1]),
        _UNBROKEN.match(text, at, at + reach),
    )
    assert before and after  # the pattern matches the empty string
    return at - before.end(), after.end()
