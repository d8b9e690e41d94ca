"""What a ranking method is given, and what it returns."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from whyflag.model.classifier import Classifier
from whyflag.model.embedding import Embedded, Floats
from whyflag.model.engine import Gradients, Positions
from whyflag.schema import Options
from whyflag.text.tokens import Tokens


@dataclass(frozen=True)
class Case:
    text: str
    tokens: Tokens
    embedded: Embedded
    detector: Classifier
    options: Options
    target: int
    gradients: Gradients  # of the whole ensemble, toward the target
    deciding_margin: float
    norm_threshold: float | None  # None to choose one for this input


class Pick(NamedTuple):
    """The tokens from `first` to `last`, both in one layer, as one highlight."""

    first: int
    last: int
    value: float  # above zero
    passage: tuple[int, int] | None = None  # the statements of the submitted text that it stands for


def largest(positions: Positions, values: Floats, count: int) -> list[Pick]:
    """The `count` largest values above zero. Among equals, the earlier token wins."""
    order = np.argsort(-values, kind="stable")[:count]
    return [
        Pick(position, position, value)
        for position, value in zip(positions[order].tolist(), values[order].tolist(), strict=True)
        if value > 0
    ]
