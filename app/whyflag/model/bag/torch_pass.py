"""The bag in torch: the reference, and the engine for a GPU. Shapes are named in engine.py."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from whyflag.model.bag.engine import BagEngine
from whyflag.model.bag.network import BagNetwork
from whyflag.model.bag.terms import FIRST_FEATURE, PAIR_AFTER, PAIR_BEFORE, Occurrences, Terms, in_term_order
from whyflag.model.classifier import TIE
from whyflag.model.engine import Positions
from whyflag.model.manifest import Bag
from whyflag.model.networks import Network

_CHUNK_TOKENS = 262_144


def stretch_scores(
    values: Tensor, positions: Tensor, previous: Tensor, tokens: int, lengths: Sequence[int], shape: Bag
) -> Tensor:
    """The score of the stretch that starts at each token, from the occurrences' values. [M, E] -> [M, L, T]

    An occurrence counts in a range of starts, so it is added at one end of that range, taken off after the
    other, and summed up. A last row of ones counts the terms. Doubles keep long sums from drifting.
    """
    values = torch.cat([values, torch.ones_like(values[:1])]).double()
    ends = values.new_zeros(values.shape[0], tokens + 1).scatter_add(
        1, (positions + 1).expand_as(values), -values
    )
    starts = [torch.maximum(previous, positions - length) + 1 for length in lengths]
    sums = torch.stack([ends.scatter_add(1, each.expand_as(values), values) for each in starts], 1).cumsum(2)
    scores: Tensor = sums[:-1, :, :-1] * shape.scale(sums[-1, :, :-1])
    return scores


def _best_stretch(scores: np.ndarray, remaining: int, lengths: Sequence[int]) -> tuple[Positions, Positions]:
    """For each model, the number of its best stretch's length, and its start.

    A stretch lies within the `remaining` tokens, or is all of them.
    """
    scores = scores.copy()
    for number, length in enumerate(lengths):
        scores[:, number, max(remaining - length, 0) + 1 :] = -np.inf
    flat = scores.reshape(len(scores), -1)
    return np.divmod((flat >= flat.max(1, keepdims=True) - TIE).argmax(1), scores.shape[2])


class TorchBagEngine(BagEngine):
    name = "torch"

    def __init__(self, networks: Sequence[BagNetwork], device: str) -> None:
        super().__init__(networks, _CHUNK_TOKENS)
        self.device, self._on_device = device, torch.from_numpy(self._weights).to(device)

    @torch.inference_mode()
    def _scores(
        self, occurrences: Occurrences, tokens: int, lengths: Sequence[int], models: int
    ) -> np.ndarray:
        terms, positions, previous = (torch.from_numpy(each).to(self.device) for each in occurrences)
        values = self._on_device[:models].index_select(1, terms)
        return stretch_scores(values, positions, previous, tokens, lengths, self._shape).cpu().numpy()


class BoundBag(Network):
    """A bag as a function of one text's embeddings, for autograd and Captum.

    A pair's presence is the mean of its two tokens' slots.
    """

    def __init__(self, network: BagNetwork, text: Terms, device: str) -> None:
        super().__init__()
        self.network = network
        terms, positions, counts = network.table.in_text_order(text.features, text.index)
        slots = np.full(len(terms), PAIR_AFTER)
        slots[: counts.sum()] = (
            np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts) + FIRST_FEATURE
        )
        found = in_term_order(terms, positions)
        arrays = [
            network.weight[found.terms],
            network.bias,
            found.positions,
            found.previous,
            slots[np.lexsort([positions, terms])],
        ]
        self._tensors = [torch.from_numpy(each).to(device) for each in arrays]

    def forward(self, embeddings: Tensor, mask: Tensor) -> Tensor:
        network, shape, tokens = self.network, self.network.shape, embeddings.shape[1]
        weights, bias, positions, previous, slots = self._tensors
        presence = embeddings[:, positions, slots]
        paired = (presence + embeddings[:, (positions + 1).clamp(max=tokens - 1), PAIR_BEFORE]) / 2
        values = torch.where(slots == PAIR_AFTER, paired, presence) * weights
        scores = stretch_scores(values, positions, previous, tokens, shape.stretches, shape)
        lengths, starts = _best_stretch(scores.detach().cpu().numpy(), tokens, shape.stretches)
        best = scores[np.arange(len(scores)), lengths, starts].to(embeddings.dtype)
        is_positive = torch.arange(2, device=best.device) == network.positive
        return best[:, None] * is_positive + bias
