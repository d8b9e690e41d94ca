"""How well a bundle labels: counts with intervals, and true positives at a fixed false-positive rate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from whyflag.explain.explainer import Explainer
from whyflag.schema import Explanation
from whyflag.text.examples import Example

_BATCH = 32
_Z = 1.959964  # for 95% intervals


@dataclass(frozen=True)
class Rate:
    """A count, and Wilson's 95% interval for its share."""

    count: int
    total: int
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.count}/{self.total}; {self.low:.3f} to {self.high:.3f})"


def rate(outcomes: Sequence[bool] | NDArray[np.bool_]) -> Rate:
    count, total = int(np.sum(outcomes)), len(outcomes)
    centre = (count + _Z**2 / 2) / (total + _Z**2)
    reach = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    return Rate(count, total, count / total, max(0.0, centre - reach), min(1.0, centre + reach))


def threshold_at(
    negative_scores: Sequence[float] | NDArray[np.floating], false_positive_rate: float
) -> float:
    """Flagging scores above this gives at most that rate."""
    return float(np.sort(negative_scores)[-int(false_positive_rate * len(negative_scores)) - 1])


def verdicts(explainer: Explainer, texts: Sequence[str]) -> list[Explanation]:
    starts = tqdm(range(0, len(texts), _BATCH), desc="scoring", unit="batch", leave=False, disable=None)
    return [
        each for start in starts for each in explainer.explain_batch(texts[start : start + _BATCH], top_k=0)
    ]


def detection_figures(
    explainer: Explainer, examples: Sequence[Example], results: Sequence[Explanation]
) -> dict[str, Rate]:
    right = np.array(
        [result.label == example.label for result, example in zip(results, examples, strict=True)]
    )
    figures = {"accuracy": rate(right)}
    if (positive := explainer.manifest.positive_label) is None:
        return figures
    is_positive = np.array([example.label == positive for example in examples])
    scores = np.array([result.score for result in results])
    if is_positive.any():
        figures["true positives"] = rate(right[is_positive])
    if not is_positive.all():
        figures["false positives"] = rate(~right[~is_positive])
    if is_positive.any() and not is_positive.all():
        figures["true positives at 1% false positives"] = rate(
            scores[is_positive] > threshold_at(scores[~is_positive], 0.01)
        )
    return figures
