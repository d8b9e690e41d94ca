"""A linear model over features and token pairs, whose soft labels the networks learn from.

A maximum over positions learns from only a few tokens of each text, and so memorises. The linear model
weighs every token and can label any cut of a text, which gives the networks far more to learn from.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from whyflag.model.embedding import FeatureRows
from whyflag.model.engine import Positions
from whyflag.text.tokens import Integers
from whyflag.training.dataset import Dataset

_PAIR_BUCKETS = 2**21
_PAIR_MIXER = 2_654_435_761
_STEPS = 40


class Teacher:
    """Logistic regression on presence, scaled by naive Bayes log-ratios (Wang and Manning, ACL 2012)."""

    def __init__(self, data: Dataset, rows: FeatureRows, weights: np.ndarray, penalty: float) -> None:
        self._rows, self._first_pair = rows, int(rows.flat.max()) + 1
        bags = [self._bag(sequence) for sequence in data.sequences]
        sizes = np.array([len(bag) for bag in bags])
        used, flat, seen = np.unique(np.concatenate(bags), return_inverse=True, return_counts=True)
        classes = int(data.labels.max()) + 1
        counts = np.ones((len(used), classes))
        np.add.at(counts, (flat, np.repeat(data.labels, sizes)), np.repeat(weights, sizes))
        shares = np.log(counts / np.bincount(data.labels, weights))
        scale = torch.from_numpy((shares - shares.mean(1, keepdims=True)) * (seen >= 3)[:, None]).float()

        slopes, self._bias = (
            torch.zeros_like(scale, requires_grad=True),
            torch.zeros(classes, requires_grad=True),
        )
        truth, importance = torch.from_numpy(data.labels), torch.from_numpy(weights).float()
        optimizer = torch.optim.LBFGS(
            [slopes, self._bias], max_iter=_STEPS, history_size=10, line_search_fn="strong_wolfe"
        )

        def objective() -> float:
            optimizer.zero_grad()
            losses = nn.functional.cross_entropy(
                self._logits(slopes * scale, flat, sizes), truth, reduction="none"
            )
            loss = losses @ importance + penalty * slopes.square().sum()
            loss.backward()  # type: ignore[no-untyped-call]
            return loss.item()

        optimizer.step(objective)  # type: ignore[no-untyped-call]
        self._table = torch.zeros(self._first_pair + _PAIR_BUCKETS, classes)
        self._table[used] = (slopes * scale).detach()

    @torch.no_grad()
    def probabilities(self, sequences: Sequence[Integers]) -> Tensor:
        bags = [self._bag(sequence) for sequence in sequences]
        return self._logits(self._table, np.concatenate(bags), np.array([len(bag) for bag in bags])).softmax(
            -1
        )

    def _bag(self, sequence: Integers) -> Positions:
        keys = sequence.astype(np.int64)
        pairs = (keys[:-1] * _PAIR_MIXER + keys[1:]) * 40_503 // 256 % _PAIR_BUCKETS + self._first_pair
        return _distinct(np.concatenate([self._rows.of(_distinct(keys))[0], pairs]))

    def _logits(self, table: Tensor, flat: Positions, sizes: Positions) -> Tensor:
        owners = torch.from_numpy(np.repeat(np.arange(len(sizes)), sizes))
        index = torch.from_numpy(flat)
        sums = [
            column.new_zeros(len(sizes)).index_add(0, owners, column.index_select(0, index))
            for column in table.T
        ]
        return torch.stack(sums, 1) * torch.from_numpy(sizes**-0.25).float()[:, None] + self._bias


def _distinct(values: Positions) -> Positions:
    ordered = np.sort(values)  # several times faster than np.unique on arrays this short
    return ordered.compress(np.append(True, ordered[1:] != ordered[:-1]))
