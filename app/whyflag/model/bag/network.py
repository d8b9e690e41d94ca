"""The model in torch. Shapes: M models, E occurrences, T tokens, L lengths of stretch."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from whyflag.model.bag.terms import (
    FIRST_FEATURE,
    PAIR_AFTER,
    PAIR_BEFORE,
    TermLookup,
    Terms,
    TermTable,
    in_term_order,
)
from whyflag.model.embedding import Embedded, Vocabulary
from whyflag.model.engine import Positions
from whyflag.model.manifest import Bag, Manifest
from whyflag.model.networks import TIE, Network
from whyflag.text.tokens import Tokens


class TermEmbedding(nn.Module):
    """The terms that a bundle knows, and two averages that let it be adapted without its corpus."""

    pairs: Tensor
    importance: Tensor  # how much the training loss rests on each term's weight
    borderline: Tensor  # each term's mean value in the calibration scripts nearest to the threshold

    def __init__(self, names: Sequence[str], pairs: Tensor, features: Callable[[str], Iterable[str]]) -> None:
        super().__init__()
        self.vocabulary = Vocabulary(names, features)
        self.register_buffer("pairs", pairs)
        for name in ("importance", "borderline"):
            self.register_buffer(name, torch.zeros(len(names) + len(pairs)))
        self.table = TermTable(len(names), pairs.numpy())

    @cached_property
    def lookup(self) -> TermLookup:
        return TermLookup(self.vocabulary)

    def embed(self, tokens: Tokens) -> Terms:
        return self.lookup.embed(tokens)


class BagNetwork(Network):
    """A weight for each term. It reads embeddings only once it is `bound` to their text."""

    def __init__(self, shape: Bag, table: TermTable, positive: int) -> None:
        super().__init__()
        self.shape, self.table, self.positive = shape, table, positive
        self.weight = nn.Parameter(torch.zeros(len(table)))
        self.head = nn.Module()  # as in the other networks, calibration moves `head.bias`
        self.head.bias = nn.Parameter(torch.zeros(2))

    def bound(self, text: Embedded) -> Network:
        assert isinstance(text, Terms)
        return _BoundBag(self, text)


def bag_networks(manifest: Manifest, table: TermTable) -> list[BagNetwork]:
    """The detector and its surrogates, with no weights yet."""
    shape, positive = manifest.detector, manifest.positive
    assert isinstance(shape, Bag) and positive is not None
    return [
        BagNetwork(shape, table, positive).requires_grad_(False) for _ in range(1 + len(manifest.surrogates))
    ]


def stretch_scores(values: Tensor, positions: Tensor, previous: Tensor, tokens: int, shape: Bag) -> Tensor:
    """The score of the stretch that starts at each token, from the occurrences' values. [M, E] -> [M, L, T]

    An occurrence counts in a range of starts, so it is added at one end of that range, taken off after the
    other, and summed up. A last row of ones counts the terms. Doubles keep long sums from drifting.
    """
    values = torch.cat([values, torch.ones_like(values[:1])]).double()
    ends = values.new_zeros(values.shape[0], tokens + 1).scatter_add(
        1, (positions + 1).expand_as(values), -values
    )
    starts = [torch.maximum(previous, positions - length) + 1 for length in shape.stretches]
    sums = torch.stack([ends.scatter_add(1, each.expand_as(values), values) for each in starts], 1).cumsum(2)
    return sums[:-1, :, :-1] * (sums[-1, :, :-1] + 1) ** -shape.size_exponent


def best_stretch(scores: np.ndarray, remaining: int, lengths: Sequence[int]) -> tuple[Positions, Positions]:
    """For each model, the number of its best stretch's length, and its start.

    A stretch lies within the `remaining` tokens, or is all of them.
    """
    scores = scores.copy()
    for number, length in enumerate(lengths):
        scores[:, number, max(remaining - length, 0) + 1 :] = -np.inf
    flat = scores.reshape(len(scores), -1)
    return np.divmod((flat >= flat.max(1, keepdims=True) - TIE).argmax(1), scores.shape[2])


class _BoundBag(Network):
    """For autograd and for Captum. A pair's presence is the mean of its two tokens' slots."""

    def __init__(self, network: BagNetwork, text: Terms) -> None:
        super().__init__()
        self.network = network
        terms, positions, counts = network.table.in_text_order(text.features, text.index)
        slots = np.full(len(terms), PAIR_AFTER)
        slots[: counts.sum()] = (
            np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts) + FIRST_FEATURE
        )
        arrays = [*in_term_order(terms, positions), slots[np.lexsort([positions, terms])]]
        self._occurrences = [torch.from_numpy(each).to(network.weight.device) for each in arrays]

    def forward(self, embeddings: Tensor, mask: Tensor) -> Tensor:
        network, tokens = self.network, embeddings.shape[1]
        terms, positions, previous, slots = self._occurrences
        presence = embeddings[:, positions, slots]
        paired = (presence + embeddings[:, (positions + 1).clamp(max=tokens - 1), PAIR_BEFORE]) / 2
        values = torch.where(slots == PAIR_AFTER, paired, presence) * network.weight[terms]
        scores = stretch_scores(values, positions, previous, tokens, network.shape)
        lengths, starts = best_stretch(scores.detach().cpu().numpy(), tokens, network.shape.stretches)
        best = scores[np.arange(len(scores)), lengths, starts].to(embeddings.dtype)
        is_positive = torch.arange(2, device=best.device) == network.positive
        return best[:, None] * is_positive + network.get_parameter("head.bias")
