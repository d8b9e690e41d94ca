"""The steps from a text to its answer. The library, the commands and the service all run these."""

import hashlib
import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from whyflag.behaviours.knowledge import Knowledge
from whyflag.explain.analysis import DEADLINE, Analysis, Subject
from whyflag.explain.assessment import Assessment
from whyflag.explain.policy import decide
from whyflag.logs.formats.recognise import log_notices
from whyflag.model.embedding import Embedded
from whyflag.model.reader import Reading
from whyflag.schema import Explanation, Notice, Options
from whyflag.text.document import Document
from whyflag.text.languages import read_document
from whyflag.text.positions import without

NOT_SCORED = Notice(code=DEADLINE, message="The deadline came before the model had scored this text.")
_NO_SPANS = Notice(code="spans_skipped", message="There was no time or memory left to choose the spans.")
_NO_RESCORING = Notice(
    code="evidence_skipped", message="There was no time or memory left to score the text without its spans."
)

_READING_SHARE = 1 / 2  # of the time left; the rest is for the rules and the model
_LONG_TEXT = 100_000  # bytes. Its spans can take so long that its score is worth having first


@dataclass(frozen=True)
class Job:
    reading: Reading
    options: Options


class Reads(Protocol):
    @property
    def language(self) -> str: ...

    def tokenized(self, document: Document) -> Reading: ...


class Model(Protocol):
    """What the steps need of an `Explainer`, which can be in another process."""

    @property
    def reader(self) -> Reads: ...

    @property
    def knowledge(self) -> Knowledge | None: ...

    def find(self, jobs: Sequence[Job]) -> list[Assessment]: ...

    def rescore(self, texts: Sequence[Embedded]) -> list[dict[str, float]]: ...

    def unscored(self, options: Options) -> Assessment: ...


def explain(
    model: Model, subjects: Sequence[Subject], options: Options, with_benign_spans: bool = True
) -> list[Explanation]:
    ((_, analyses),) = deque(steps(model, subjects, options, with_benign_spans), maxlen=1)
    return [
        analysis.settled(model.knowledge, origin).explanation(
            hashlib.sha256(utf8).hexdigest(), origin.missing
        )
        for (utf8, origin), analysis in zip(subjects, analyses, strict=True)
    ]


def steps(
    model: Model,
    subjects: Sequence[Subject],
    options: Options,
    with_benign_spans: bool = True,
    deadline: float | None = None,
) -> Iterator[tuple[str, list[Analysis]]]:
    """Read, score and choose spans, then score again without them. Each step takes all the texts at once.

    After each it yields the step's name and what is known, so the caller can stop anywhere. Only the reading
    heeds `deadline`, which is on the clock of `time.monotonic`.
    """
    unscored = model.unscored(options).model_copy(update={"unread": [NOT_SCORED]})
    analyses = [
        Analysis(each, unscored, [] if each.language == "plain" else log_notices(each.text))
        for each in _documents(model, subjects, deadline)
    ]
    yield "read", analyses

    readings = {number: model.reader.tokenized(each.document) for number, each in enumerate(analyses)}
    yield "tokenize", analyses

    is_long = deadline is not None and any(len(each.utf8) > _LONG_TEXT for each in subjects)
    if options.top_k and (is_long or not with_benign_spans):
        scored = _assessed(model, analyses, readings, options.model_copy(update={"top_k": 0}))
        # Most scripts in a log are benign, and choosing their spans would take most of the time.
        readings = {
            n: each
            for n, each in readings.items()
            if with_benign_spans or _is_flagged(scored[n], subjects[n])
        }
        analyses = [
            replace(each, skipped=[_NO_SPANS]) if n in readings else each for n, each in enumerate(scored)
        ]
        yield "model", analyses
    analyses = _assessed(model, analyses, readings, options)
    del readings  # their tokens would stay in memory beside those of the second reading
    yield "model", analyses

    if any(each.assessment.highlights for each in analyses):
        yield "rescore", _rescored(model, analyses)


def _documents(model: Model, subjects: Sequence[Subject], deadline: float | None) -> list[Document]:
    """All are read before any is examined: code that runs many times in a row runs faster."""
    if deadline is not None:
        deadline -= (1 - _READING_SHARE) * (deadline - time.monotonic())
    language, knowledge = model.reader.language, model.knowledge
    documents = [read_document(each.utf8.decode(), language, deadline=deadline) for each in subjects]
    if not knowledge:
        return documents
    return list(map(knowledge.examine, documents, (each.origin.context for each in subjects)))


def _assessed(
    model: Model, analyses: list[Analysis], readings: dict[int, Reading], options: Options
) -> list[Analysis]:
    """`readings` are of the texts to assess, by their number."""
    found = model.find([Job(each, options) for each in readings.values()]) if readings else []
    analyses = list(analyses)
    for number, own in zip(readings, found, strict=True):
        analyses[number] = replace(
            analyses[number], assessment=own, skipped=[_NO_RESCORING] if own.highlights else []
        )
    return analyses


def _is_flagged(analysis: Analysis, subject: Subject) -> bool:
    return decide(analysis.assessment, analysis.document, subject.origin.missing).verdict != "benign"


def _rescored(model: Model, analyses: list[Analysis]) -> list[Analysis]:
    """A real second pass: the text is cut and read afresh, exactly as if it had been submitted so."""
    reader = model.reader
    cut = (
        without(each.document.text, each.assessment.extents)
        for each in analyses
        if each.assessment.highlights
    )
    scores = iter(
        model.rescore([reader.tokenized(read_document(text, reader.language)).embedded for text in cut])
    )
    return [
        replace(each, assessment=each.assessment.rescored(next(scores)), skipped=[])
        if each.assessment.highlights
        else each
        for each in analyses
    ]
