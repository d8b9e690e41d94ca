"""A text as the service takes it, and its answer as the service gives it."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

from whyflag.errors import WhyflagError
from whyflag.explain.analysis import Origin, Subject
from whyflag.schema import EventResult, Explanation, Options, TextExplanation
from whyflag.serving.sealing import secret_of
from whyflag.serving.sizes import Size, estimated_tokens
from whyflag.text.checks import checked_utf8


@dataclass(frozen=True)
class Answer:
    """Already JSON: as objects, a request's answers could take several times the memory."""

    json: bytes
    verdict: str
    label: str
    score: float
    scores: dict[str, float]
    cached: bool
    behaviours: list[tuple[str, str]]  # each id, with its severity


@dataclass(frozen=True)
class Submission:
    utf8: bytes  # one emoji would make the whole `str` four times as large
    characters: int
    sha256: str
    secret: bytes = field(repr=False)  # opens its cache entries
    options: Options
    origin: Origin = field(default_factory=Origin)
    with_text: bool = False
    with_benign_spans: bool = True
    records: list[int] | None = None  # the log records that it came from
    id: str | int | None = None  # the caller's own

    @property
    def subject(self) -> Subject:
        return Subject(self.utf8, self.origin)

    @property
    def size(self) -> Size:
        return Size.of(estimated_tokens(self.characters))

    def answer(self, explanation: Explanation, text: str) -> Answer:
        if self.id is not None:
            explanation = explanation.model_copy(update={"id": self.id})
        if self.origin.file_sha256:
            explanation = explanation.model_copy(update={"file_sha256": self.origin.file_sha256})
        if self.records is not None:
            explanation = EventResult(
                **dict(explanation), text=text, records=self.records, context=self.origin.context
            )
        elif self.with_text:
            explanation = TextExplanation(**dict(explanation), text=text)
        return Answer(
            explanation.__pydantic_serializer__.to_json(explanation),
            explanation.verdict,
            explanation.label,
            explanation.score,
            explanation.scores,
            explanation.cached,
            [(each.id, each.severity) for each in explanation.behaviours],
        )


def submit(text: Any, options: Options, **fields: Any) -> Submission | WhyflagError:
    """The error of a bad text is returned, so that it can fail alone."""
    try:
        utf8 = checked_utf8(text)
    except WhyflagError as error:
        return type(error)(str(error))  # a new one, which holds no reference to the text
    return Submission(utf8, len(text), hashlib.sha256(utf8).hexdigest(), secret_of(utf8), options, **fields)
