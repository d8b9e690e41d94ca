"""A text as occurrences of terms: tokens' features, and pairs of neighbours. This loads no torch."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from whyflag.model.embedding import Embedded, FeatureRows, Floats, Vocabulary
from whyflag.model.engine import Positions
from whyflag.text.tokens import Integers, Tokens

# A token's embedding is the presence of its terms: the pair before it, the pair after it, then its features.
SLOTS = 64
PAIR_BEFORE, PAIR_AFTER, FIRST_FEATURE = range(3)

_NO_VECTORS = np.zeros((0, 0), np.float32)
_NO_POSITION = -1
_LONGEST_LISTED = 4096  # tokens


@dataclass(frozen=True, kw_only=True)
class Terms(Embedded):
    """Token j has the features `features.of(index[j])`."""

    vectors: Floats = field(default_factory=lambda: _NO_VECTORS)
    features: FeatureRows
    _listed: "dict[TermTable, Occurrences]" = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def __post_init__(self) -> None:
        if len(self.index) == 0:  # one blank token, as for the other networks
            object.__setattr__(self, "features", FeatureRows.from_lists([[]]))
            object.__setattr__(self, "index", np.zeros(1, np.int32))

    @property
    def size(self) -> int:
        return SLOTS

    def only(self, kept: NDArray[np.bool_]) -> Self:
        return replace(self, index=self.index[kept])

    def occurrences(self, table: "TermTable", first: int, stop: int) -> "Occurrences":
        """In these tokens, counted from `first`. A short text lists its own once, for all that ask."""
        if len(self) > _LONGEST_LISTED:
            return table.occurrences(self.features, self.index[first:stop])
        if table not in self._listed:
            self.list_together([self], table)
        terms, positions, previous = whole = self._listed[table]
        if first == 0 and stop >= len(self):
            return whole
        inside = ((positions >= first) & (positions + (terms >= table.features) < stop)).nonzero()[0]
        return Occurrences(
            terms[inside], positions[inside] - first, np.maximum(previous[inside] - first, _NO_POSITION)
        )

    @staticmethod
    def list_together(texts: Sequence["Terms"], table: "TermTable") -> None:
        """What `occurrences` would list for each short text, in far fewer calls of NumPy."""
        if new := [each for each in texts if len(each) <= _LONGEST_LISTED and table not in each._listed]:
            listed = table.occurrences_in_each([each.features.of(each.index) for each in new])
            for each, own in zip(new, listed, strict=True):
                each._listed[table] = own

    def dense(self) -> Floats:
        return np.ones((len(self), SLOTS), np.float32)


class TermLookup:
    """Turns tokens to `Terms`."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._remembered = lru_cache(maxsize=30_000)(self._rows)

    def __reduce__(self) -> tuple[object, ...]:
        """A copy for a worker process starts with nothing remembered."""
        return TermLookup, (self._vocabulary,)

    def embed(self, tokens: Tokens) -> Terms:
        return Terms(index=tokens.index, features=self.features(tokens.keys))

    def features(self, keys: list[str]) -> FeatureRows:
        rows = list(map(self._remembered, keys))
        counts = np.fromiter(map(len, rows), np.int64, len(rows)) // np.dtype(np.int32).itemsize
        return FeatureRows(np.frombuffer(b"".join(rows), np.int32), counts)

    def _rows(self, key: str) -> bytes:
        """Bytes, because they join many times faster than arrays."""
        return np.array(self._vocabulary.rows(key)[: SLOTS - FIRST_FEATURE], np.int32).tobytes()


class Occurrences(NamedTuple):
    """In order of term, and then of position. A pair stands at its first token."""

    terms: Positions
    positions: Positions
    previous: Positions  # the same term's position before this one, or -1

    def counted_in(self, start: int | Positions, end: int | Positions) -> NDArray[np.bool_]:
        """A term counts once in a stretch, where it first occurs."""
        return (self.positions >= start) & (self.positions < end) & (self.previous < start)


@dataclass(frozen=True, eq=False)
class TermTable:
    """Numbers the terms: first the vocabulary's features, then the known pairs."""

    features: int
    pairs: Positions  # ascending `pair_codes`

    def __len__(self) -> int:
        return self.features + len(self.pairs)

    def in_text_order(self, features: FeatureRows, index: Integers) -> tuple[Positions, Positions, Positions]:
        """Term and position of each feature, then of each known pair; and each token's count of features."""
        rows, counts = features.of(index)
        return *self._terms(rows, counts, pair_codes(rows, counts)), counts

    def occurrences(self, features: FeatureRows, index: Integers) -> Occurrences:
        terms, positions, _ = self.in_text_order(features, index)
        return in_term_order(terms, positions)

    def occurrences_in_each(self, texts: Sequence[tuple[Positions, Positions]]) -> list[Occurrences]:
        """From each text's `FeatureRows.of`. The texts are laid end to end, and sorted apart again."""
        rows, counts = map(np.concatenate, zip(*texts, strict=True))
        sizes = np.array([len(own) for _, own in texts])
        ends, codes = sizes.cumsum(), pair_codes(rows, counts)
        codes[ends[:-1] - 1] = -1  # no pair spans two texts
        terms, positions = self._terms(rows, counts, codes)
        bits = len(self).bit_length()
        owners = (np.arange(len(texts)) << bits).repeat(sizes).take(positions)
        within = (np.arange(len(counts)) - (ends - sizes).repeat(sizes)).take(positions)
        terms, positions, previous = in_term_order(owners | terms, within, _LONGEST_LISTED.bit_length())
        edges = terms.searchsorted(np.arange(len(texts) + 1) << bits).tolist()
        terms &= (1 << bits) - 1
        return [Occurrences(terms[a:b], positions[a:b], previous[a:b]) for a, b in pairwise(edges)]

    def _terms(self, rows: Positions, counts: Positions, codes: Positions) -> tuple[Positions, Positions]:
        found = self.pairs.searchsorted(codes)
        known = (self.pairs.take(found, mode="clip") == codes).nonzero()[0] if len(self.pairs) else found[:0]
        terms = np.concatenate([rows, found[known] + self.features])
        return terms, np.concatenate([np.arange(len(counts)).repeat(counts), known])


def pair_codes(rows: Positions, counts: Positions) -> Positions:
    """A number for each pair of neighbours. A token's first feature is its word, or the unknown word."""
    firsts = counts.cumsum() - counts
    words = rows.take(firsts, mode="clip").astype(np.int64) if len(rows) else firsts  # a blank has no feature
    codes: Positions = words[:-1] << 32 | words[1:]
    return codes


def in_term_order(terms: Positions, positions: Positions, position_bits: int = 32) -> Occurrences:
    both = terms << position_bits | positions  # one plain sort is several times faster than an argsort
    both.sort()
    terms, positions = both >> position_bits, both & (1 << position_bits) - 1
    previous = np.full_like(positions, _NO_POSITION)
    np.copyto(previous[1:], positions[:-1], where=terms[1:] == terms[:-1])
    return Occurrences(terms, positions, previous)
