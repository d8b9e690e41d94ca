"""The embedding's table as a torch module, to train and to store."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import torch
from torch import Tensor, nn

from whyflag.model.embedding import Embedded, FeatureVectors, Vocabulary
from whyflag.text.tokens import Tokens


class FeatureEmbedding(nn.Module):
    def __init__(self, names: Sequence[str], size: int, features: Callable[[str], Iterable[str]]) -> None:
        super().__init__()
        self.vocabulary = Vocabulary(names, features)
        self.table = nn.Parameter(torch.zeros(len(names), size))

    def forward(self, rows: Tensor, counts: Tensor) -> Tensor:
        """`rows` holds each token's features in turn, `counts[u]` of them. -> [U, p]"""
        sums = nn.functional.embedding_bag(rows, self.table, counts.cumsum(0) - counts, mode="sum")
        return sums * counts.clamp(min=1).rsqrt()[:, None]

    @cached_property
    def vectors(self) -> FeatureVectors:
        """The same embedding in numpy, for a table that is no longer trained."""
        return FeatureVectors(self.vocabulary, self.table.detach().numpy())

    def embed(self, tokens: Tokens) -> Embedded:
        return self.vectors.embed(tokens)
