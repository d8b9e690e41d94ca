"""What the model found about a text, with no verdict and none of the text."""

from typing import NamedTuple

from whyflag.explain.prediction import Prediction
from whyflag.model.manifest import Thresholds
from whyflag.schema import Method, ModelRef, Notice, Record
from whyflag.text.document import SUBMITTED

# Rises whenever the same bundle, text and options would give another answer, which also empties the caches.
EXPLAINER_VERSION = 4


class Highlight(NamedTuple):
    layer: int
    start: int
    end: int
    weight: float
    agreement: float | None


class Assessment(Record):
    model: ModelRef
    thresholds: Thresholds | None
    prediction: Prediction
    method: Method
    target: str
    highlights: list[Highlight]
    unread: list[Notice]  # why the model was not shown the whole document
    warnings: list[Notice]
    score_without_spans: float | None = None

    @property
    def extents(self) -> list[tuple[int, int]]:
        """The highlights' places in the submitted text."""
        return [(each.start, each.end) for each in self.highlights if each.layer == SUBMITTED]

    def rescored(self, scores: dict[str, float]) -> "Assessment":
        """With the scores that the text gets when it is submitted without its highlights."""
        return self.model_copy(update={"score_without_spans": scores[self.prediction.scored_label]})
