"""`stretch_scores` as a compiled loop. network.py defines it, and tests hold the two equal."""

import numba
import numpy as np

from whyflag.model.bag.engine import BagRunner, StretchPass
from whyflag.model.embedding import Floats
from whyflag.model.engine import Positions


def numba_runner(stretch_pass: StretchPass, device: str) -> BagRunner:
    weights, shape = np.ascontiguousarray(stretch_pass.weights.numpy().T), stretch_pass.shape
    lengths = np.array(shape.stretches)
    return lambda terms, positions, previous, tokens: _scores(
        weights, terms, positions, previous, len(tokens), lengths, shape.size_exponent
    )


@numba.njit(nogil=True, cache=True)
def _scores(
    weights: Floats,
    terms: Positions,
    positions: Positions,
    previous: Positions,
    tokens: int,
    lengths: Positions,
    size_exponent: float,
) -> np.ndarray:
    models = weights.shape[1]
    scores = np.empty((models, len(lengths), tokens))
    for number, length in enumerate(lengths):
        changes, sums = np.zeros((tokens + 1, models + 1)), np.zeros(models + 1)
        for each in range(len(terms)):
            first, after = max(previous[each], positions[each] - length) + 1, positions[each] + 1
            for m in range(models + 1):
                value = weights[terms[each], m] if m < models else np.float32(1)
                changes[first, m] += value
                changes[after, m] -= value
        for start in range(tokens):
            for m in range(models + 1):
                sums[m] += changes[start, m]
            scale = (sums[models] + 1) ** -size_exponent
            for m in range(models):
                scores[m, number, start] = sums[m] * scale
    return scores
