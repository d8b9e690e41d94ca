"""What can be cut from the submitted text: a token, or the source of a layer with all that it decodes to."""

from functools import cached_property

import numpy as np

from whyflag.model.embedding import Floats
from whyflag.model.engine import Positions
from whyflag.text.document import SUBMITTED
from whyflag.text.tokens import Integers, Tokens


class Removable:
    """Each is named by its token in the submitted text. For a layer, that is the anchor."""

    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        if not tokens.anchors:
            return
        self._own = own = np.flatnonzero(tokens.layer == SUBMITTED)
        starts = tokens.starts[own]
        self._firsts, self._stops = own.copy(), np.append(own[1:], len(tokens))
        self._sizes = np.ones(len(own), np.float32)
        for anchor, layer in zip(tokens.anchors, tokens.layers, strict=False):
            if layer.parent == SUBMITTED:
                number = int(own.searchsorted(anchor))
                first = min(number, int(starts.searchsorted(np.int32(layer.start))))
                self._firsts[number], self._sizes[number] = own[first], max(1, number - first)

    def totals(self, positions: Positions, values: Floats) -> tuple[Positions, Floats, Floats | float]:
        """From tokens' values: each removable's name, its value, and its size in the submitted text."""
        if not self._tokens.anchors:
            return positions, values, 1.0
        numbers = np.unique(self._own.searchsorted(positions, "right") - 1)
        running = np.append(0, values.cumsum(dtype=np.float64))
        first, stop = (running[positions.searchsorted(each[numbers])] for each in (self._firsts, self._stops))
        return self._own[numbers], (stop - first).astype(np.float32), self._sizes[numbers]

    def reach(self, name: int) -> slice:
        """The tokens that go with it."""
        if not self._tokens.anchors:
            return slice(name, name + 1)
        number = self._own.searchsorted(name)
        return slice(self._firsts[number], self._stops[number])

    def within(self, start: int, end: int) -> slice:
        """The tokens that start in this part of the submitted text, with those of their layers."""
        starts, positions = self._submitted
        return slice(*positions[starts.searchsorted(np.array([start, end], starts.dtype))])

    @cached_property
    def _submitted(self) -> tuple[Integers, Positions]:
        own = np.flatnonzero(self._tokens.layer == SUBMITTED)
        return self._tokens.starts[own], np.append(own, len(self._tokens))
