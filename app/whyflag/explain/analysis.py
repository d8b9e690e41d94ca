"""A text to explain, and all that is known of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from whyflag.behaviours.knowledge import RULES_LIMIT, Knowledge
from whyflag.explain.answer import build_answer
from whyflag.explain.assessment import Assessment
from whyflag.schema import Context, Explanation, Notice
from whyflag.text.document import Document

DEADLINE = "deadline"  # the code of a warning


class Origin(NamedTuple):
    """What is known of a text, apart from the text."""

    context: Context = Context()
    file_sha256: str | None = None
    missing: Sequence[Notice] = ()  # what never reached it, such as a part of a logged script


class Subject(NamedTuple):
    utf8: bytes  # one emoji would make the whole `str` four times as large
    origin: Origin


@dataclass(frozen=True)
class Analysis:
    """Wherever the steps stop, it gives an answer."""

    document: Document
    assessment: Assessment
    as_log: Sequence[Notice] = ()  # says so if the text is a log, and no script
    skipped: Sequence[Notice] = ()  # the steps after the verdict that were not run

    @property
    def is_whole(self) -> bool:
        """If it is not, another try could find more, so it must not be cached."""
        was_late = any(each.code == DEADLINE or each == RULES_LIMIT for each in self.document.unread)
        return self.assessment.prediction.is_scored and not self.skipped and not was_late

    def settled(self, knowledge: Knowledge | None, origin: Origin) -> Self:
        """With the exceptions that apply, and without the code and actions, which no answer needs."""
        document = self.document
        if knowledge:
            document = knowledge.with_exceptions(document, origin.context, origin.file_sha256)
        return replace(self, document=replace(document, code={}, actions=[]))

    def explanation(self, text_sha256: str, missing: Sequence[Notice], cached: bool = False) -> Explanation:
        missing = [*missing, *self.as_log]
        return build_answer(self.document, text_sha256, self.assessment, missing, self.skipped, cached)
