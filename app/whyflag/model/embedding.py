"""The one embedding that a detector and its surrogates share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from whyflag.text.tokens import Integers, Tokens

Floats = NDArray[np.float32]

UNKNOWN = "<unknown>"  # the vocabulary's first entry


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


class FeatureEmbedding(nn.Module):
    """A token's embedding is the sum of its known features' vectors, over the root of their number."""

    def __init__(
        self, vocabulary: Sequence[str], size: int, features: Callable[[str], Iterable[str]]
    ) -> None:
        super().__init__()
        self.vocabulary = list(vocabulary)
        self.table = nn.Parameter(torch.zeros(len(vocabulary), size))
        self._row_of = {feature: row for row, feature in enumerate(vocabulary)}
        self._features = features
        self._remembered = lru_cache(maxsize=30_000)(self._vector)

    def rows(self, key: str) -> tuple[int, ...]:
        whole, *parts = self._features(key)
        return (self._row_of.get(whole, 0), *filter(None, map(self._row_of.get, parts)))

    def forward(self, rows: Tensor, counts: Tensor) -> Tensor:
        """`rows` holds each token's features in turn, `counts[u]` of them. -> [U, p]"""
        sums = nn.functional.embedding_bag(rows, self.table, counts.cumsum(0) - counts, mode="sum")
        return sums * counts.clamp(min=1).rsqrt()[:, None]

    def embed(self, tokens: Tokens) -> Embedded:
        """For a table that is no longer trained: each key's vector is worked out once."""
        flat = np.frombuffer(bytearray().join(map(self._remembered, tokens.keys)), np.float32)
        return Embedded(flat.reshape(-1, self.table.shape[1]), tokens.index)

    def _vector(self, key: str) -> bytes:
        """Bytes, because they join many times faster than arrays stack."""
        rows = self.table.detach().numpy().take(self.rows(key), 0)
        return bytes(rows.sum(0) * np.float32(len(rows) ** -0.5))
