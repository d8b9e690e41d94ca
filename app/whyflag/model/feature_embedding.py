"""The embedding's table as a torch module, to train and to store."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from whyflag.model.embedding import FeatureVectors, TableEmbedding, Vocabulary


class FeatureEmbedding(TableEmbedding, nn.Module):
    def __init__(self, names: Sequence[str], size: int, features: Callable[[str], Iterable[str]]) -> None:
        super().__init__()
        self.vocabulary = Vocabulary(names, features)
        self.table = nn.Parameter(torch.zeros(len(names), size))

    @classmethod
    def of(cls, embedding: TableEmbedding) -> "FeatureEmbedding":
        """A copy that is not trained."""
        vocabulary, table = embedding.vocabulary, embedding.arrays()["table"]
        module = cls(vocabulary.names, table.shape[1], vocabulary.features).requires_grad_(False)
        module.table.copy_(torch.from_numpy(table))
        return module

    def forward(self, rows: Tensor, counts: Tensor) -> Tensor:
        """`rows` holds each token's features in turn, `counts[u]` of them. -> [U, p]"""
        sums = nn.functional.embedding_bag(rows, self.table, counts.cumsum(0) - counts, mode="sum")
        return sums * counts.clamp(min=1).rsqrt()[:, None]

    def arrays(self) -> dict[str, np.ndarray]:
        return {"table": self.table.detach().cpu().numpy()}

    @cached_property
    def lookup(self) -> FeatureVectors:
        return FeatureVectors(self.vocabulary, self.arrays()["table"])
