"""Theorem 3.1 and section 3.1 of the paper, by experiment: `python -m whyflag.evaluation.theorem`.

Two-layer ReLU networks are trained on points that lie in the first coordinates of a larger space.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from whyflag.evaluation.diagnose import chance_agreement
from whyflag.evaluation.tables import markdown_table

_ON = 16  # the subspace's dimensions
_WIDTH = 256
_POINTS = 512
_STEPS = 300
_NETWORKS = 4


class Measured(NamedTuple):
    accuracy: float
    off_cosine: float
    on_cosine: float
    off_norm: float
    on_norm: float


def measure(off: int) -> Measured:
    """For a space with this many dimensions off the subspace. Each figure is a mean over unseen points."""
    random = torch.Generator().manual_seed(off)
    points = nn.functional.pad(torch.randn(2 * _POINTS, _ON, generator=random), (0, off))
    signs = (points[:, 0] + points[:, 1] * points[:, 2] / 2).sign()
    unseen, right, gradients = points[_POINTS:].clone().requires_grad_(), [], []
    for _ in range(_NETWORKS):
        first, second = _trained(points[:_POINTS], signs[:_POINTS], random)
        outputs = (unseen @ first).relu() @ second
        right.append((outputs.sign() == signs[_POINTS:]).float().mean().item())
        gradients.append(torch.autograd.grad(outputs.sum(), unseen)[0])
    parts = torch.tensor_split(torch.stack(gradients), [_ON], -1)[::-1]
    cosines = [torch.cosine_similarity(part, part.roll(1, 0), -1).abs().mean().item() for part in parts]
    return Measured(sum(right) / _NETWORKS, *cosines, *(part.norm(dim=-1).mean().item() for part in parts))


def _trained(points: Tensor, signs: Tensor, random: torch.Generator) -> tuple[Tensor, Tensor]:
    """As in the theorem: weights start at N(0, 1/d), and the second layer is fixed at +-1/sqrt(m)."""
    first = (
        torch.randn(points.shape[1], _WIDTH, generator=random) / math.sqrt(points.shape[1])
    ).requires_grad_()
    second = torch.randn(_WIDTH, generator=random).sign() / math.sqrt(_WIDTH)
    for _ in range(_STEPS):
        loss = nn.functional.softplus(-signs * ((points @ first).relu() @ second)).mean()
        first.data -= torch.autograd.grad(loss, first)[0]
    return first.detach(), second


def main() -> None:
    rows = [
        [off, f"{chance_agreement(off):.3f}", *(f"{value:.3f}" for value in measure(off))]
        for off in (16, 64, 256, 1024)
    ]
    print(
        markdown_table(["l", "sqrt(2 / pi l)", *(name.replace("_", " ") for name in Measured._fields)], rows)
    )


if __name__ == "__main__":
    main()
