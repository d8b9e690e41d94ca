"""The model's weights, as plain arrays. This loads no torch."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np

from whyflag.model.bag.terms import TermLookup, Terms, TermTable
from whyflag.model.classifier import Classifier
from whyflag.model.embedding import TableEmbedding, Vocabulary
from whyflag.model.engine import Positions
from whyflag.model.manifest import Bag, Manifest
from whyflag.text.tokens import Tokens


class TermEmbedding(TableEmbedding):
    """The terms that a bundle knows, and two averages that let it be adapted without its corpus."""

    def __init__(
        self, names: Sequence[str], pairs: Positions, features: Callable[[str], Iterable[str]]
    ) -> None:
        self.vocabulary, self.pairs = Vocabulary(names, features), pairs
        self.table = TermTable(len(names), pairs)
        # How much the training loss rests on each term's weight.
        self.importance = np.zeros(len(self.table), np.float32)
        # Each term's mean value in the calibration scripts nearest to the threshold.
        self.borderline = np.zeros(len(self.table), np.float32)

    def arrays(self) -> dict[str, np.ndarray]:
        return {"pairs": self.pairs, "importance": self.importance, "borderline": self.borderline}

    @cached_property
    def lookup(self) -> TermLookup:
        return TermLookup(self.vocabulary)

    def embed(self, tokens: Tokens) -> Terms:
        return self.lookup.embed(tokens)


class BagNetwork(Classifier):
    """A weight for each term, and a bias for each class."""

    shape: Bag

    def __init__(self, shape: Bag, table: TermTable, positive: int) -> None:
        self.shape, self.table, self.positive = shape, table, positive
        self.weight, self.bias = np.zeros(len(table), np.float32), np.zeros(2, np.float32)

    def arrays(self) -> dict[str, np.ndarray]:
        return {"weight": self.weight, "head.bias": self.bias}


def bag_networks(manifest: Manifest, table: TermTable) -> list[BagNetwork]:
    """The detector and its surrogates, with no weights yet."""
    shape, positive = manifest.detector, manifest.positive
    assert isinstance(shape, Bag) and positive is not None
    return [BagNetwork(shape, table, positive) for _ in range(1 + len(manifest.surrogates))]
