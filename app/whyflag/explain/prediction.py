"""From logits to the model's own scores and label. policy.py makes the verdict."""

import math

import numpy as np
from numpy.typing import NDArray

from whyflag.errors import ModelError
from whyflag.model.embedding import Floats
from whyflag.model.manifest import Manifest, Thresholds
from whyflag.schema import Record, Votes


class Prediction(Record):
    label: str
    scores: dict[str, float]
    scored_label: str  # the positive label; with more than two classes, the likeliest
    votes: Votes | None
    has_tokens: bool

    @property
    def score(self) -> float:
        return self.scores[self.scored_label]


def probabilities(logits: Floats) -> NDArray[np.float64]:
    if not np.isfinite(logits).all():
        raise ModelError("the model's output is not finite")
    exponentials = np.exp(logits - logits.max(-1, keepdims=True), dtype=np.float64)
    return exponentials / exponentials.sum(-1, keepdims=True)  # type: ignore[no-any-return]


def predict(
    logits: Floats, manifest: Manifest, thresholds: Thresholds | None, has_tokens: bool
) -> Prediction:
    """`logits` is [M, C], the detector first."""
    scores, positive = probabilities(logits), manifest.positive
    if positive is None or thresholds is None:
        label, *others = scores.argmax(1).tolist()
    else:
        label, *others = np.where(scores[:, positive] >= thresholds.positive, positive, 1 - positive).tolist()
    return Prediction(
        label=manifest.labels[label],
        scores=dict(zip(manifest.labels, scores[0].tolist(), strict=True)),
        scored_label=manifest.labels[label if positive is None else positive],
        votes=Votes(agree=others.count(label), total=len(others)) if others else None,
        has_tokens=has_tokens,
    )


def deciding_margin(target: int, manifest: Manifest, thresholds: Thresholds | None) -> float:
    """The target's margin below which nothing points to it any more."""
    if thresholds is None:
        return 0.0
    score = (
        (thresholds.suspicious or thresholds.positive)
        if target == manifest.positive
        else 1 - thresholds.positive
    )
    return math.log(score / (1 - score))
