"""What every tokenizer returns, and a builder that keeps the offsets right."""

import re
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import count
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from whyflag.schema import Indicator, Notice
from whyflag.turns import pause

SUBMITTED = -1  # the layer number of the submitted text itself

Integers = NDArray[np.int32]

_SLICE = 16_384
_BETWEEN_TOKENS = re.compile(r"\s(?![/>])")  # `<br />` is the one token with a space in it
_WORD = re.compile(r"[^\W_]")
_MARKUP = {"<break>", "<symbol>"}


@dataclass(frozen=True)
class DecodedLayer:
    """Text decoded from [start, end) of the layer `parent`."""

    kind: str
    parent: int
    start: int
    end: int
    text: str
    anchor: int  # the token that stands for the encoded region; the layer's tokens follow it


@dataclass(frozen=True)
class Tokens:
    """Token j reads as `keys[index[j]]`, and lies at [starts[j], ends[j]) of the layer `layer[j]`."""

    keys: list[str]
    index: Integers
    starts: Integers
    ends: Integers
    layer: Integers
    layers: list[DecodedLayer] = field(default_factory=list)
    unread: list[Notice] = field(default_factory=list)  # why part of the input could not be read

    def __len__(self) -> int:
        return len(self.index)

    def in_order(self) -> list[str]:
        return [self.keys[key] for key in self.index.tolist()]

    @cached_property
    def readable(self) -> NDArray[np.bool_]:
        """For each key, whether it means something alone, as punctuation does not."""
        return np.fromiter(map(_is_readable, self.keys), bool, len(self.keys))

    def layer_anchored_at(self, position: int) -> int | None:
        number = bisect_left(self.layers, position, key=lambda layer: layer.anchor)
        return number if number < len(self.layers) and self.layers[number].anchor == position else None

    def region(self, layer: int) -> range:
        """The positions of a layer's anchor, its tokens, and those of the layers inside it."""
        anchor = self.layers[layer].anchor
        outside = np.flatnonzero(self.layer[anchor + 1 :] <= self.layers[layer].parent)
        return range(anchor, anchor + 1 + int(outside[0]) if len(outside) else len(self))


@lru_cache(maxsize=10_000)
def _is_readable(key: str) -> bool:
    return key not in _MARKUP and _WORD.search(key) is not None


class Tokenizer(Protocol):
    version: int  # rises when the same text would give other tokens or features

    def tokenize(self, text: str) -> Tokens: ...

    def indicators(self, text: str, layers: list[DecodedLayer]) -> list[Indicator]: ...


class FeatureTokenizer(Tokenizer, Protocol):
    def features(self, key: str) -> Iterable[str]:
        """The parts whose vectors add up to a token's embedding, the key itself first."""


class TokenBuilder:
    """Collects tokens with no Python step per token: scripts run to millions of them."""

    def __init__(self) -> None:
        self._spellings: defaultdict[str, int] = defaultdict(count().__next__)
        self._index = array("i")
        self._starts = array("i")
        self._ends = array("i")
        self._layer = array("i")
        self.layers: list[DecodedLayer] = []
        self.unread: list[Notice] = []

    def add(self, spelling: str, start: int, end: int, layer: int) -> int:
        """Add one token, and return its position."""
        self._index.append(self._spellings[spelling])
        self._starts.append(start)
        self._ends.append(end)
        self._layer.append(layer)
        return len(self._index) - 1

    def add_matches(self, pattern: re.Pattern[str], text: str, offset: int, layer: int) -> None:
        """Add each match of a pattern whose one group is the whole match."""
        position = 0
        while len(text) - position > _SLICE and (space := _BETWEEN_TOKENS.search(text, position + _SLICE)):
            self._add_slice(pattern, text[position : space.start()], offset + position, layer)
            position = space.start()
        self._add_slice(pattern, text[position:], offset + position, layer)

    def _add_slice(self, pattern: re.Pattern[str], text: str, offset: int, layer: int) -> None:
        pause(len(text))
        parts = pattern.split(text)  # gap, token, gap, ..., gap
        ends = np.fromiter(map(len, parts), np.int32, len(parts)).cumsum(dtype=np.int32) + offset
        index = np.fromiter(map(self._spellings.__getitem__, parts[1::2]), np.int32, len(parts) // 2)
        self._index.frombytes(index.tobytes())
        self._starts.frombytes(ends[:-1:2].tobytes())
        self._ends.frombytes(ends[1::2].tobytes())
        self._layer.extend(array("i", [layer]) * len(index))

    def build(self, canonical: Callable[[str], str]) -> Tokens:
        keys: defaultdict[str, int] = defaultdict(count().__next__)
        key_of_spelling = np.fromiter(map(keys.__getitem__, map(canonical, self._spellings)), np.int32)
        return Tokens(
            keys=list(keys),
            index=key_of_spelling[np.asarray(self._index)],
            starts=np.asarray(self._starts),
            ends=np.asarray(self._ends),
            layer=np.asarray(self._layer),
            layers=self.layers,
            unread=list(dict.fromkeys(self.unread)),
        )
