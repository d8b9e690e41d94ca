"""One request, from its texts to their explanations: admission, cache, batcher, cache."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from whyflag.errors import DeadlineError, NotReadyError, TooLargeError, WhyflagError
from whyflag.explain.explainer import Explainer, text_digest
from whyflag.explain.registry import Registry
from whyflag.schema import MAX_TEXT_CHARACTERS, Explanation, Options
from whyflag.serving.admission import Budget
from whyflag.serving.batcher import Batcher
from whyflag.serving.cache import Cache, cache_key
from whyflag.serving.metrics import Metrics
from whyflag.serving.tasks import LARGE_TOKENS, Outcome, Task, estimated_tokens
from whyflag.settings import Settings

_LONGEST_HASHED_IN_PLACE = 65_536  # a hop to a thread would cost more than hashing this
_LARGE_BUDGET_FACTOR = 4
_LEAST_WINDOW = 16
_TOKENS_PER_PLACE = 2048


@dataclass
class _Shared:
    """One computation, and how many requests wait for it."""

    answer: asyncio.Task[Explanation | WhyflagError]
    waiting: int = 0


class Service:
    def __init__(self, registry: Registry, settings: Settings) -> None:
        self.registry, self.settings, self.metrics = registry, settings, Metrics()
        self._cache = Cache(settings, self.metrics)
        self._batcher = Batcher(settings.batch_tokens, 2 * settings.deadline_seconds, self.metrics)
        self._in_flight: dict[str, _Shared] = {}
        # Large requests have a budget of their own, so that they never crowd out small ones.
        self._small = Budget(settings.max_queued_tokens)
        self._large = Budget(_LARGE_BUDGET_FACTOR * settings.max_queued_tokens)
        self.metrics.queued_tokens.set_function(lambda: self._small.held + self._large.held)
        for explainer in registry:
            model, engine = explainer.model, explainer.engine
            self.metrics.model_info.labels(
                model.name, model.version, model.digest, engine.name, engine.device
            ).set(1)

    def check_healthy(self) -> None:
        if not self._batcher.healthy:
            raise NotReadyError("the model thread is not working")

    def start(self) -> None:
        self._batcher.start()

    async def stop(self) -> None:
        await asyncio.to_thread(self._batcher.stop, 2)
        await self._cache.close()

    async def explain(self, text: object, model: str, options: Options) -> Explanation:
        (result,) = await self.explain_all([(text, model, options)])
        if isinstance(result, WhyflagError):
            raise result
        return result

    async def explain_all(
        self, items: Sequence[tuple[object, str, Options]]
    ) -> list[Explanation | WhyflagError]:
        """A result for each text, model and options. A bad item gets its own error; a refusal is for all."""
        self.check_count(len(items))
        self.check_healthy()
        texts = [text for text, _, _ in items if isinstance(text, str) and len(text) <= MAX_TEXT_CHARACTERS]
        sizes = [estimated_tokens(text) for text in texts]
        budget = self._large if sum(sizes) > LARGE_TOKENS else self._small
        try:
            with budget.hold(sum(sizes)):
                async with asyncio.timeout(self.settings.deadline_seconds):
                    if len(items) == 1:
                        return [await self._one(*items[0])]
                    return await self._several(items)
        except TimeoutError:
            raise DeadlineError(f"no answer within {self.settings.deadline_seconds:g} seconds") from None

    def check_count(self, items: int) -> None:
        if items > self.settings.max_batch_items:
            raise TooLargeError(f"a request holds at most {self.settings.max_batch_items} texts")

    def check_records(self, records: int) -> None:
        if records > self.settings.max_event_records:
            raise TooLargeError(f"a request holds at most {self.settings.max_event_records} records")

    async def _several(
        self, items: Sequence[tuple[object, str, Options]]
    ) -> list[Explanation | WhyflagError]:
        """A few at a time, so that other requests get their turns with the model and with Redis."""
        window = asyncio.Semaphore(max(_LEAST_WINDOW, self.settings.batch_tokens // _TOKENS_PER_PLACE))

        async def in_turn(item: tuple[object, str, Options]) -> Explanation | WhyflagError:
            async with window:
                return await self._one(*item)

        return await asyncio.gather(*map(in_turn, items))

    async def _one(self, text: object, model: str, options: Options) -> Explanation | WhyflagError:
        try:
            explainer = self.registry.get(model)
            explainer.check(options)
            is_long = isinstance(text, str) and len(text) > _LONGEST_HASHED_IN_PLACE
            digest = await asyncio.to_thread(text_digest, text) if is_long else text_digest(text)
        except WhyflagError as error:
            return error.with_traceback(None)

        key = cache_key(explainer, digest, options)
        shared = self._in_flight.get(key)
        if shared is None:
            work = self._answer(key, explainer, str(text), digest, options)
            shared = self._in_flight[key] = _Shared(asyncio.create_task(work))
        shared.waiting += 1
        try:
            result = await asyncio.shield(shared.answer)
        finally:
            shared.waiting -= 1
            if shared.waiting == 0:
                del self._in_flight[key]
                shared.answer.cancel()
        if isinstance(result, Explanation):
            self.metrics.verdicts.labels(model, result.verdict).inc()
        return result

    async def _answer(
        self, key: str, explainer: Explainer, text: str, digest: str, options: Options
    ) -> Explanation | WhyflagError:
        loop = asyncio.get_running_loop()
        future: asyncio.Future[Outcome] = loop.create_future()

        def settle(outcome: Outcome) -> None:
            if not future.done():
                future.set_result(outcome)

        def deliver(outcome: Outcome) -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(settle, outcome)

        task = Task(explainer, text, digest, options, await self._cache.get(key), deliver)
        try:
            self._batcher.submit(task)
            outcome = await future
        except asyncio.CancelledError:
            self._batcher.abandon(task)
            raise
        if isinstance(outcome, WhyflagError):
            return outcome
        finding, explanation = outcome
        if task.cached is None:
            await self._cache.put(key, finding)
        return explanation
