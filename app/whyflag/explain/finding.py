"""What the model found about a text, with none of the text in it. This is what caches hold."""

from typing import NamedTuple

from whyflag.schema import Notice, Record, Votes

# Rises whenever the same bundle, text and options would give another answer, which also empties the caches.
EXPLAINER_VERSION = 1


class Highlight(NamedTuple):
    layer: int
    start: int
    end: int
    weight: float
    agreement: float | None


class Finding(Record):
    verdict: str
    label: str
    score: float
    scores: dict[str, float]
    votes: Votes | None
    target: str
    highlights: list[Highlight]
    score_without_spans: float | None
    warnings: list[Notice]
    has_layers: bool
