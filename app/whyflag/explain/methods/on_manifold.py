"""Melamed and Caruana's Algorithm 1: of tokens with a small gradient, those that surrogates most agree on."""

from collections.abc import Sequence

import numpy as np

from whyflag.explain.methods.case import Case, Pick, largest
from whyflag.model.embedding import Floats
from whyflag.model.engine import Engine


def rank(engine: Engine, cases: Sequence[Case]) -> list[list[Pick]]:
    return [_rank(case) for case in cases]


def _rank(case: Case) -> list[Pick]:
    gradients = case.gradients
    if gradients.agreement is None or len(gradients.norm) == 0:
        return []
    relative = gradients.norm / gradients.norm.max()
    passes = relative < (case.norm_threshold or suggest_threshold(relative))
    return largest(gradients.positions[passes], gradients.agreement[passes], case.options.top_k)


def suggest_threshold(relative_norms: Floats) -> float:
    """The cut that best parts small norms from large, by Otsu's rule. The paper reads it off a plot."""
    ordered = np.sort(relative_norms).astype(np.float64)
    if len(ordered) < 2:
        return 1.0
    below = np.arange(1, len(ordered))
    sums = ordered.cumsum()[:-1]
    gap = (ordered.sum() - sums) / below[::-1] - sums / below
    cut = int((below * below[::-1] * gap**2).argmax())
    return float(ordered[cut : cut + 2].mean())
