"""Logistic regression on the terms of stretches, as sparse rows."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from whyflag.model.bag.terms import Terms, TermTable
from whyflag.model.manifest import Bag

Doubles = NDArray[np.float64]

_MOST_STEPS = 60


class Rows(NamedTuple):
    values: sparse.csr_array  # [N, terms]: a row times the weights is its stretch's score
    is_positive: NDArray[np.bool_]
    weights: Doubles

    def joined(self, other: "Rows") -> "Rows":
        values = sparse.vstack([self.values, other.values], "csr")
        return Rows(
            values, np.append(self.is_positive, other.is_positive), np.append(self.weights, other.weights)
        )


def term_values(
    stretches: Iterable[tuple[Terms, int, int]], table: TermTable, shape: Bag
) -> sparse.csr_array:
    """A row for each text, from its start to its end."""
    bags = []
    for text, start, end in stretches:
        found = table.occurrences(text.features, text.index[start : end + 1])
        bags.append(found.terms[found.counted_in(0, end - start)].astype(np.int32))
    sizes = np.fromiter(map(len, bags), np.int32)
    values = shape.scale(sizes.astype(float)).astype(np.float32).repeat(sizes)
    columns, edges = (
        np.concatenate([np.zeros(0, np.int32), *bags]),
        np.append(np.int32(0), sizes.cumsum(dtype=np.int32)),
    )
    return sparse.csr_array((values, columns, edges), shape=(len(bags), len(table)))


def fit_logistic(
    rows: Rows,
    spread: Doubles,
    offsets: Doubles | float,
    bias_column: Doubles | None = None,
    never_negative: NDArray[np.bool_] | None = None,
) -> tuple[Doubles, float]:
    """Weights with a normal prior of this `spread` around zero, and a bias. `offsets` add to the margins.

    With a `bias_column` the bias is not free: it is that column times the weights.
    """
    used = np.flatnonzero(spread * np.bincount(rows.values.indices, minlength=len(spread)))
    values, scale = rows.values[:, used], spread[used]
    signs = np.where(rows.is_positive, 1.0, -1.0)
    tied, freedom = (np.zeros(len(used)), 1.0) if bias_column is None else (bias_column[used], 0.0)

    def bias_of(point: Doubles) -> float:
        return float(freedom * point[-1] + tied @ (scale * point[:-1]))

    def objective(point: Doubles) -> tuple[float, Doubles]:
        margins = signs * (values @ (scale * point[:-1]).astype(np.float32) + bias_of(point) + offsets)
        slopes = -signs * rows.weights * special.expit(-margins)
        gradient = scale * (values.T @ slopes.astype(np.float32) + tied * slopes.sum()) + point[:-1]
        loss = -rows.weights @ special.log_expit(margins) + point[:-1] @ point[:-1] / 2
        return loss, np.append(gradient, freedom * slopes.sum())

    options = {"maxiter": _MOST_STEPS}
    bounds = None
    if never_negative is not None and never_negative[used].any():
        bounds = optimize.Bounds(np.where(np.append(never_negative[used], False), 0, -np.inf), np.inf)
    point = optimize.minimize(
        objective, np.zeros(len(used) + 1), jac=True, method="L-BFGS-B", bounds=bounds, options=options
    ).x
    weights = np.zeros(len(spread))
    weights[used] = scale * point[:-1]
    return weights, bias_of(point)
