"""From logits to scores, a label and a verdict."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from whyflag.errors import ModelError
from whyflag.model.embedding import Floats
from whyflag.model.manifest import Manifest, Thresholds
from whyflag.schema import INCONCLUSIVE, SUSPICIOUS, Votes
from whyflag.text.tokens import Tokens


@dataclass(frozen=True)
class Judgement:
    scores: list[float]
    scored: int  # the class whose probability is the score
    label: int
    verdict: str
    votes: Votes | None
    default_target: int


def probabilities(logits: Floats) -> NDArray[np.float64]:
    if not np.isfinite(logits).all():
        raise ModelError("the model's output is not finite")
    exponentials = np.exp(logits - logits.max(-1, keepdims=True), dtype=np.float64)
    return exponentials / exponentials.sum(-1, keepdims=True)  # type: ignore[no-any-return]


def judge(logits: Floats, manifest: Manifest, thresholds: Thresholds | None, tokens: Tokens) -> Judgement:
    """`logits` is [M, C], the detector first."""
    scores, positive = probabilities(logits), manifest.positive
    if positive is None or thresholds is None:
        label, *others = scores.argmax(1).tolist()
    else:
        label, *others = np.where(scores[:, positive] >= thresholds.positive, positive, 1 - positive).tolist()
    votes = Votes(agree=others.count(label), total=len(others)) if others else None

    verdict, target = manifest.labels[label], label
    # With no tokens the score is only the network's bias, which is no ground for suspicion.
    if len(tokens) and positive is not None and thresholds is not None and thresholds.suspicious is not None:
        outvoted = votes is not None and 2 * votes.agree < votes.total
        if outvoted or (label != positive and scores[0, positive] >= thresholds.suspicious):
            verdict, target = SUSPICIOUS, positive
    if tokens.unread and target != positive:
        verdict = INCONCLUSIVE
    return Judgement(
        scores[0].tolist(), label if positive is None else positive, label, verdict, votes, target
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
