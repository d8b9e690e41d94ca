"""The ranking methods, one to a file."""

from collections.abc import Callable, Sequence

from whyflag.explain.methods import (
    consensus,
    gradient_norm,
    gradient_x_input,
    integrated_gradients,
    on_manifold,
)
from whyflag.explain.methods.case import Case, Pick
from whyflag.model.engine import Engine
from whyflag.schema import Method

Ranking = Callable[[Engine, Sequence[Case]], list[list[Pick]]]

RANKINGS: dict[Method, Ranking] = {
    "consensus": consensus.rank,
    "on-manifold": on_manifold.rank,
    "gradient-norm": gradient_norm.rank,
    "gradient-x-input": gradient_x_input.rank,
    "integrated-gradients": integrated_gradients.rank,
}
NEED_SURROGATES: set[Method] = {"on-manifold"}
