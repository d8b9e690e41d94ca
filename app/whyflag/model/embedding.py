"""Tokens as vectors, in the one embedding that a detector and its surrogates share. This loads no torch."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from whyflag.text.tokens import Integers, Tokens

Floats = NDArray[np.float32]

UNKNOWN = "<unknown>"  # the vocabulary's first entry
_KEYS_AT_ONCE = 8192  # so that a text of many words does not hold each vector twice


@dataclass(frozen=True)
class Embedded:
    """Token j has the embedding `vectors[index[j]]`. Most tokens repeat, so this stays small."""

    vectors: Floats  # [U, p]
    index: Integers  # [T]
    # For words made of sub-words: `index` then counts words, and word u has the next `pieces[u]` vectors.
    pieces: NDArray[np.int64] | None = None

    def __post_init__(self) -> None:
        if len(self.index) == 0:  # networks need something to read: one blank token
            object.__setattr__(self, "vectors", np.zeros((1, self.vectors.shape[1]), np.float32))
            object.__setattr__(self, "index", np.zeros(1, np.int32))
            object.__setattr__(self, "pieces", None)

    def __len__(self) -> int:
        return len(self.index)

    @property
    def size(self) -> int:
        return int(self.vectors.shape[1])

    def dense(self) -> Floats:
        """The embedding of each thing that the network reads."""
        return self.vectors.take(self.rows()[0], 0)

    def only(self, kept: NDArray[np.bool_]) -> "Embedded":
        return Embedded(self.vectors, self.index[kept], self.pieces)

    def rows(self) -> tuple[NDArray[np.integer], NDArray[np.int64]]:
        """The row of `vectors` for each thing that the network reads, and the token that it is part of."""
        if self.pieces is None:
            return self.index, np.arange(len(self))
        counts = self.pieces[self.index]
        owners = np.arange(len(self)).repeat(counts)
        return np.arange(len(owners)) + (self.pieces.cumsum()[self.index] - counts.cumsum())[owners], owners


class Embedding(Protocol):
    def embed(self, tokens: Tokens) -> Embedded: ...


class Vocabulary:
    """The row of each known feature in an embedding's table."""

    def __init__(self, names: Iterable[str], features: Callable[[str], Iterable[str]]) -> None:
        self.names, self.features = list(names), features
        self._row_of = {name: row for row, name in enumerate(self.names)}

    def rows(self, key: str) -> tuple[int, ...]:
        whole, *parts = self.features(key)
        return (self._row_of.get(whole, 0), *filter(None, map(self._row_of.get, parts)))


class TableEmbedding(ABC):
    """An embedding that a bundle stores as a vocabulary and arrays."""

    vocabulary: Vocabulary

    @abstractmethod
    def arrays(self) -> dict[str, np.ndarray]:
        """By their names in a bundle. On a CPU, writing to one changes the embedding."""

    @property
    @abstractmethod
    def lookup(self) -> Embedding:
        """Only what embedding a text needs, with no torch in it, for a table that is no longer trained."""

    def embed(self, tokens: Tokens) -> Embedded:
        return self.lookup.embed(tokens)


class FeatureRows:
    """The vocabulary rows of each of some keys: `counts[u]` of `flat` in turn."""

    def __init__(self, flat: NDArray[np.integer], counts: NDArray[np.int64]) -> None:
        self.flat, self._counts, self._starts = flat, counts, counts.cumsum() - counts

    @classmethod
    def from_lists(cls, rows: Sequence[Sequence[int]]) -> "FeatureRows":
        return cls(np.fromiter(chain.from_iterable(rows), np.int64), np.fromiter(map(len, rows), np.int64))

    def of(self, keys: NDArray[np.integer]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Each key's rows in turn, and how many each has."""
        counts = self._counts.take(keys)
        shifts = np.repeat(self._starts.take(keys) - (counts.cumsum() - counts), counts)
        return self.flat.take(np.arange(len(shifts)) + shifts).astype(np.int64, copy=False), counts


class FeatureVectors:
    """A token's vector is the sum of its known features' vectors, over the root of their number."""

    def __init__(self, vocabulary: Vocabulary, table: Floats) -> None:
        self._vocabulary, self._table = vocabulary, table
        self._remembered = lru_cache(maxsize=30_000)(self._vector)

    def __reduce__(self) -> tuple[object, ...]:
        """A copy for a worker process starts with nothing remembered."""
        return FeatureVectors, (self._vocabulary, self._table)

    def embed(self, tokens: Tokens) -> Embedded:
        flat = bytearray()
        for start in range(0, len(tokens.keys), _KEYS_AT_ONCE):
            flat += b"".join(map(self._remembered, tokens.keys[start : start + _KEYS_AT_ONCE]))
        return Embedded(np.frombuffer(flat, np.float32).reshape(-1, self._table.shape[1]), tokens.index)

    def _vector(self, key: str) -> bytes:
        """Bytes, because they join many times faster than arrays stack."""
        rows = self._table.take(self._vocabulary.rows(key), 0)
        return bytes(rows.sum(0) * np.float32(len(rows) ** -0.5))


class FeatureTable(TableEmbedding):
    """A vector for each feature. `FeatureEmbedding` is the same as a torch module."""

    def __init__(self, vocabulary: Vocabulary, table: Floats) -> None:
        self.vocabulary, self.table = vocabulary, table

    def arrays(self) -> dict[str, np.ndarray]:
        return {"table": self.table}

    @cached_property
    def lookup(self) -> FeatureVectors:
        return FeatureVectors(self.vocabulary, self.table)
