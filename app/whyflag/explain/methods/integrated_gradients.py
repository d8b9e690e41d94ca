"""The tokens with the largest path integral of the gradient, from the zero embedding."""

from collections.abc import Sequence

from whyflag.explain.methods.case import Case, Pick, largest
from whyflag.model.engine import Engine


def rank(engine: Engine, cases: Sequence[Case]) -> list[list[Pick]]:
    attributions = engine.integrated([case.embedded for case in cases], [case.target for case in cases])
    return [largest(*each, case.options.top_k) for each, case in zip(attributions, cases, strict=True)]
