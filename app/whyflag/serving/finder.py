"""A text that is not in the cache, from reading it to its finding."""

import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from whyflag.explain.explainer import Explainer, Job
from whyflag.explain.finding import Finding
from whyflag.limits import SPARE_DECODED_CHARACTERS
from whyflag.model.reader import Reader
from whyflag.serving import reading_jobs
from whyflag.serving.model_thread import Step
from whyflag.serving.service import Service
from whyflag.serving.sizes import TOKENS_PER_TEXT, Size, estimated_tokens
from whyflag.serving.submission import Submission
from whyflag.text.allowance import needs_more_spare
from whyflag.text.document import Document

Given = TypeVar("Given")
Result = TypeVar("Result")
Found = tuple[Document, Finding]


@dataclass(frozen=True)
class Finder:
    service: Service
    caller: str
    explainer: Explainer
    submission: Submission
    claim: Callable[[int], None]  # is told the text's tokens, and can refuse them

    async def find(self, spare: int | None) -> Found | None:
        """With no `spare` yet, a text that needs some gets None."""
        characters = self.submission.characters
        self.claim(estimate := estimated_tokens(characters + (spare or 0)))
        is_inline = spare is None and self.service.readers.is_inline(characters)
        if is_inline and (found := await self._on_model_thread("model", self._find_inline, None, estimate)):
            return found
        is_large = Size.of(estimate) == Size.LARGE
        async with self.service.large_text.slot(self.caller) if is_large else nullcontext():
            found = await self._read_and_find(spare)
            if found is None or not found[1].highlights:
                return found
            document, finding = found
            spares = [spare or 0] if needs_more_spare(document) else [0, SPARE_DECODED_CHARACTERS]
            return document, await self._rescore(finding, spares)

    async def _read_and_find(self, spare: int | None) -> Found | None:
        reading = await self._read(
            partial(reading_jobs.reading, self.submission.utf8, spare or 0, self.submission.origin),
            spare or 0,
        )
        if spare is None and needs_more_spare(reading.document):
            return None
        self.claim(tokens := TOKENS_PER_TEXT + len(reading.tokens))
        job = Job(reading, self.submission.options)
        return reading.document, await self._on_model_thread("model", self.explainer.find, job, tokens)

    async def _rescore(self, finding: Finding, spares: list[int]) -> Finding:
        """Reads the text again without its highlights, with the first of `spares` that is enough."""
        for spare in spares:
            job = partial(reading_jobs.embedded_without, self.submission.utf8, finding.extents, spare)
            embedded, needs_more = await self._read(job, spare)
            if not needs_more:
                break
        tokens = TOKENS_PER_TEXT + len(embedded)
        return finding.rescored(
            await self._on_model_thread("rescore", self.explainer.rescore, embedded, tokens)
        )

    def _find_inline(self, _: Sequence[None], cancelled: threading.Event) -> list[Found | None]:
        """Every step at once, on an idle model thread. None if the text turns out not to be small."""
        explainer, utf8 = self.explainer, self.submission.utf8
        reading = reading_jobs.reading(utf8, 0, self.submission.origin, explainer.reader)
        if needs_more_spare(reading.document) or Size.of(TOKENS_PER_TEXT + len(reading.tokens)) > Size.SMALL:
            return [None]
        (finding,) = explainer.find([Job(reading, self.submission.options)], cancelled)
        if finding.highlights:
            embedded, needs_more = reading_jobs.embedded_without(utf8, finding.extents, 0, explainer.reader)
            if needs_more:
                return [None]
            finding = finding.rescored(explainer.rescore([embedded], cancelled)[0])
        return [(reading.document, finding)]

    async def _read(self, job: Callable[[Reader], Result], spare: int) -> Result:
        return await self.service.readers.read(
            self.caller, self.explainer, job, self.submission.characters + spare
        )

    async def _on_model_thread(
        self, stage: str, step: Step[Given, Result], given: Given, tokens: int
    ) -> Result:
        thread = self.service.model_threads[Size.of(tokens)]
        return await thread.run(self.caller, self.explainer, stage, step, given, tokens)
