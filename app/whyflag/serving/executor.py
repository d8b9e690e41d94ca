"""Has a worker analyse one text of a request, and stops it at the deadline."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from whyflag.errors import DeadlineError, WorkerMemoryError, WorkerTimeError
from whyflag.explain.analysis import DEADLINE, Analysis
from whyflag.explain.explainer import Explainer
from whyflag.schema import Notice
from whyflag.serving.entries import unpacked
from whyflag.serving.jobs import Outcome, analysed, restored
from whyflag.serving.model_thread import Step
from whyflag.serving.models import Request, runs_in_workers
from whyflag.serving.service import Service
from whyflag.serving.sizes import TOKENS_PER_TEXT, Size
from whyflag.serving.submission import Submission
from whyflag.text.document import Document

_LATE = Notice(code=DEADLINE, message="The deadline came before this text was read. Send less at once.")
_TIME = Notice(code="time_limit", message="Judging this text takes more than worker_seconds.")
_MEMORY = Notice(code="memory_limit", message="Judging this text takes more than worker_memory_bytes.")
_CAUSES: dict[type[Exception], Notice] = {WorkerMemoryError: _MEMORY, WorkerTimeError: _TIME}
_PAST_A_LIMIT = DeadlineError, WorkerMemoryError

_GRACE_SECONDS = 0.5  # for a worker that has stopped at the deadline to hand in what it found


class Executor:
    def __init__(self, service: Service, caller: str, explainer: Explainer, deadline: float) -> None:
        """`deadline` is on the clock of `time.monotonic`."""
        self._service, self._caller, self._explainer, self._deadline = service, caller, explainer, deadline

    async def analysed(self, submission: Submission) -> Outcome:
        service, reported = self._service, None

        async def reply(question: Analysis | Request) -> object:
            nonlocal reported
            if isinstance(question, Request):
                return await self._from_model(question)
            reported = question
            return None

        job = partial(
            analysed,
            subject=submission.subject,
            options=submission.options,
            deadline=self._deadline,
            with_benign_spans=submission.with_benign_spans,
        )
        turn = service.large_text.slot(self._caller) if submission.size == Size.LARGE else nullcontext()
        try:
            async with self._until_deadline(_GRACE_SECONDS), turn:
                outcome = await service.pool.with_model(
                    self._caller, self._explainer, job, submission.size, reply
                )
        except _PAST_A_LIMIT as error:
            return Outcome(self._cut_short(submission, reported, error))
        if runs_in_workers(self._explainer):
            service.metrics.batch_size.observe(1)
        for step, seconds in outcome.seconds.items():
            service.metrics.stage_seconds.labels(step).observe(seconds)
        return outcome

    async def restored(self, submission: Submission, entry: bytes) -> Analysis | None:
        """From a cache entry, with no reading. None if the entry is not one."""
        subject, size = submission.subject, submission.size
        with suppress(ValueError):
            if size == Size.SMALL and (
                light := unpacked(entry, self._explainer.knowledge, subject, only_if_light=True)
            ):
                return light
        try:
            async with self._until_deadline():
                job = partial(restored, entry=entry, subject=subject)
                return await self._service.pool.with_model(self._caller, self._explainer, job, size)
        except _PAST_A_LIMIT as error:
            return self._cut_short(submission, None, error)

    def _cut_short(self, submission: Submission, reported: Analysis | None, error: Exception) -> Analysis:
        cause = _CAUSES.get(type(error))
        if reported is None:
            document = Document(submission.utf8.decode(), unread=[cause or _LATE])
            return Analysis(document, self._explainer.unscored(submission.options))
        if cause and not reported.assessment.prediction.is_scored:
            return replace(reported, assessment=reported.assessment.model_copy(update={"unread": [cause]}))
        return reported

    async def _from_model(self, request: Request) -> list[object]:
        explainer, (given,) = self._explainer, request.given
        async with self._until_deadline():
            if request.step == "tokenize":
                return await asyncio.to_thread(request.answered_by, explainer)
            step: Step[Any, Any] = explainer.find if request.step == "model" else explainer.rescore
            tokens = TOKENS_PER_TEXT + len(given.reading.tokens if request.step == "model" else given)
            thread = self._service.model_threads[Size.of(tokens)]
            return [await thread.run(self._caller, explainer, step, given, tokens)]

    @asynccontextmanager
    async def _until_deadline(self, grace: float = 0) -> AsyncIterator[None]:
        if (seconds := self._deadline - time.monotonic()) <= 0:
            raise DeadlineError
        try:
            async with asyncio.timeout(seconds + grace):
                yield
        except TimeoutError:
            raise DeadlineError from None
