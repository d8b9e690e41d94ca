"""One request's texts: which are in the cache, whether there is room for the rest, and in what order."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from whyflag.errors import TooLargeError, WhyflagError
from whyflag.explain.analysis import Analysis
from whyflag.explain.explainer import Explainer
from whyflag.serving.admission import Claim
from whyflag.serving.cache import cache_key
from whyflag.serving.concurrency import for_each
from whyflag.serving.executor import Executor
from whyflag.serving.jobs import Outcome
from whyflag.serving.sealing import CacheKey
from whyflag.serving.service import Service
from whyflag.serving.sizes import Size, estimated_tokens
from whyflag.serving.submission import Answer, Submission

_FEWEST_TEXTS_AT_ONCE = 16  # of a request's small ones; more if there are many workers


async def explain_all(
    service: Service, caller: str, model: str, items: Sequence[Submission | WhyflagError], deadline: float
) -> list[Answer | WhyflagError]:
    """A result for each item. A bad one gets its own error, and a refusal is raised for the whole request.

    At `deadline`, on the clock of `time.monotonic`, each text is answered with what is known of it.
    """
    service.check_healthy()
    explainer = service.registry.get(model)
    slots = [_slot(explainer, item) for item in items]
    with Claim(service.admission, caller) as claim:
        await _Request(service, caller, explainer, claim, deadline).run(
            [each for each in slots if isinstance(each, _Slot)]
        )
    results = [each.result if isinstance(each, _Slot) else each for each in slots]
    for result in results:
        if isinstance(result, Answer):
            service.metrics.verdicts.labels(model, result.verdict).inc()
            for behaviour in result.behaviours:
                service.metrics.behaviours.labels(*behaviour).inc()
    return [result for result in results if result is not None]


@dataclass
class _Slot:
    submission: Submission
    key: CacheKey
    result: Answer | WhyflagError | None = None


def _slot(explainer: Explainer, item: Submission | WhyflagError) -> _Slot | WhyflagError:
    if isinstance(item, WhyflagError):
        return item
    try:
        explainer.check(item.options)
    except WhyflagError as error:
        return error
    return _Slot(item, cache_key(explainer, item))


class _Request:
    """The slots with one key are `copies` of a text, which can differ in their origins."""

    def __init__(
        self, service: Service, caller: str, explainer: Explainer, claim: Claim, deadline: float
    ) -> None:
        self._service, self._explainer, self._claim = service, explainer, claim
        self._executor = Executor(service, caller, explainer, deadline)
        self._deadline, self._answer_bytes = deadline, 0

    async def run(self, slots: list[_Slot]) -> None:
        by_key: dict[CacheKey, list[_Slot]] = {}
        for each in slots:
            by_key.setdefault(each.key, []).append(each)
        # The cache comes before admission, so that a hit is answered however busy the workers are.
        await for_each(self._look_up, *self._by_size(list(by_key.values())))
        missed = [copies for copies in by_key.values() if copies[-1].result is None]
        self._claim.admit(
            {first.key.name: estimated_tokens(first.submission.characters) for first, *_ in missed}
        )
        await for_each(self._compute, *self._by_size(missed))

    def _by_size(self, texts: list[list[_Slot]]) -> list[tuple[list[list[_Slot]], int]]:
        small = [each for each in texts if each[0].submission.size == Size.SMALL]
        larger = [each for each in texts if each[0].submission.size > Size.SMALL]
        return [(small, max(_FEWEST_TEXTS_AT_ONCE, 2 * self._service.pool.size)), (larger, 1)]

    async def _look_up(self, copies: list[_Slot]) -> None:
        if entry := await self._service.cache.get(copies[0].key):
            await self._settle(copies, entry)

    async def _compute(self, copies: list[_Slot]) -> None:
        await self._settle(copies, None)
        self._claim.release(copies[0].key.name)

    async def _settle(self, copies: list[_Slot], entry: bytes | None) -> None:
        """Rules and exceptions can make the same text's analysis differ with its origin."""
        known: dict[object, tuple[Analysis, bool] | WhyflagError] = {}
        for slot in copies:
            submission, knowledge = slot.submission, self._explainer.knowledge
            origin = knowledge and knowledge.context_key(*submission.origin[:2])
            try:
                if (
                    origin not in known
                    and entry
                    and (found := await self._executor.restored(submission, entry))
                ):
                    known[origin] = found, found.is_whole
                if origin not in known:
                    found, entry, *_ = await self._service.in_progress.run(
                        (slot.key.name, origin, knowledge), self._deadline, partial(self._analysed, slot)
                    )
                    known[origin] = found, False
            except WhyflagError as error:
                known[origin] = error.with_traceback(None)
            own = known[origin]
            slot.result = own if isinstance(own, WhyflagError) else await self._answer(submission, *own)

    async def _analysed(self, slot: _Slot) -> Outcome:
        outcome, knowledge = await self._executor.analysed(slot.submission), self._explainer.knowledge
        if knowledge and outcome.rules_digest != knowledge.rules_digest:
            return outcome._replace(entry=None)  # the rules have changed since its key was made
        if outcome.entry:
            await self._service.cache.put(slot.key, outcome.entry)
        return outcome

    async def _answer(self, submission: Submission, analysis: Analysis, cached: bool) -> Answer:
        def write() -> Answer:
            with self._service.metrics.stage_seconds.labels("spans").time():
                explanation = analysis.explanation(submission.sha256, submission.origin.missing, cached)
                return submission.answer(explanation, analysis.document.text)

        decoded = sum(len(layer.text) for layer in analysis.document.layers)
        is_small = Size.of(estimated_tokens(submission.characters + decoded)) == Size.SMALL
        answer = write() if is_small else await asyncio.to_thread(write)
        self._answer_bytes += len(answer.json)
        if self._answer_bytes > (most := self._service.settings.max_answer_bytes):
            raise TooLargeError(f"the answer would be larger than {most:,} bytes; send less at once")
        await asyncio.sleep(0)  # a long run of hits must not hold up other requests
        return answer
