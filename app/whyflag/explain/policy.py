"""The only place that makes a verdict. It runs for every answer, whether or not the finding was cached."""

from collections.abc import Sequence

from whyflag.explain.prediction import Prediction
from whyflag.model.manifest import Thresholds
from whyflag.schema import INCONCLUSIVE, SUSPICIOUS, Notice


def decide(prediction: Prediction, thresholds: Thresholds | None, unread: Sequence[Notice]) -> str:
    """A threat in the part that was read stands. With no threat, an unread part leaves the question open."""
    if is_suspicious(prediction, thresholds):
        return SUSPICIOUS
    is_positive = thresholds is not None and prediction.label == prediction.scored_label
    return INCONCLUSIVE if unread and not is_positive else prediction.label


def is_suspicious(prediction: Prediction, thresholds: Thresholds | None) -> bool:
    """Whether the score lies between the two thresholds, or most surrogates give the other label."""
    # With no tokens the score is only the network's bias, which is no ground for suspicion.
    if thresholds is None or thresholds.suspicious is None or not prediction.has_tokens:
        return False
    is_outvoted = prediction.votes is not None and 2 * prediction.votes.agree < prediction.votes.total
    return is_outvoted or thresholds.suspicious <= prediction.score < thresholds.positive
