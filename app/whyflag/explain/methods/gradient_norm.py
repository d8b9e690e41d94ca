"""The paper's baseline: the tokens with the largest gradient."""

from collections.abc import Sequence

from whyflag.explain.methods.case import Case, Pick, largest
from whyflag.model.engine import Engine


def rank(engine: Engine, cases: Sequence[Case]) -> list[list[Pick]]:
    return [largest(case.gradients.positions, case.gradients.norm, case.options.top_k) for case in cases]
