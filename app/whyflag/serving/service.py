"""What all requests share: the workers, the model threads, the cache and the budgets."""

import asyncio

from whyflag.behaviours.knowledge import Knowledge
from whyflag.errors import NotReadyError
from whyflag.explain.registry import Registry
from whyflag.serving.admission import Admission
from whyflag.serving.body_budget import BodyBudget
from whyflag.serving.cache import Cache
from whyflag.serving.fairness import FairSemaphore
from whyflag.serving.jobs import Outcome
from whyflag.serving.metrics import Metrics
from whyflag.serving.model_thread import ModelThread
from whyflag.serving.pool import WorkerPool, default_size
from whyflag.serving.reloading import Reloader
from whyflag.serving.sharing import SharedWork
from whyflag.serving.sizes import Size
from whyflag.settings import Settings

_STOP_SECONDS = 2


class Service:
    def __init__(self, registry: Registry, settings: Settings) -> None:
        self.registry, self.settings, self.metrics = registry, settings, Metrics()
        self.bodies = BodyBudget(settings.max_body_bytes)
        self.admission = Admission(settings.max_queued_tokens, settings.queue_seconds)
        workers, limits = (
            settings.workers or default_size(),
            (settings.worker_seconds, settings.worker_memory_bytes),
        )
        self.pool = WorkerPool(registry, workers, self.metrics, *limits)
        self.cache = Cache(settings, self.metrics)
        self.in_progress: SharedWork[Outcome] = SharedWork()
        self.model_threads = {
            size: ModelThread(settings.batch_tokens, 2 * settings.deadline_seconds, self.metrics)
            for size in Size
        }
        self.large_text = FairSemaphore(1)  # once read, one takes hundreds of megabytes
        self.reloader = Reloader(settings, registry.knowledge, self._use)
        self._describe_in_metrics()

    @property
    def healthy(self) -> bool:
        return self.pool.healthy and all(thread.healthy for thread in self.model_threads.values())

    def check_healthy(self) -> None:
        if not self.healthy:
            raise NotReadyError("a model thread is not working, or worker processes cannot start")

    def start(self) -> None:
        for thread in self.model_threads.values():
            thread.start()
        self.reloader.start()

    async def stop(self) -> None:
        self.reloader.stop()
        self.pool.close()
        await asyncio.gather(
            *(asyncio.to_thread(each.stop, _STOP_SECONDS) for each in self.model_threads.values())
        )
        await self.cache.close()

    def _use(self, knowledge: Knowledge) -> None:
        """The cache follows: its keys hold the rules' digest, and exceptions are applied after it."""
        self.registry = self.registry.with_knowledge(knowledge)
        self.pool.use(self.registry)

    def _describe_in_metrics(self) -> None:
        metrics = self.metrics
        metrics.queued_tokens.set_function(lambda: self.admission.held)
        threads = self.model_threads.values()
        metrics.queue_depth.set_function(lambda: self.pool.waiting + sum(len(each.queue) for each in threads))
        metrics.healthy.set_function(lambda: self.healthy)
        metrics.rules_fault.set_function(lambda: self.reloader.fault is not None)
        for explainer in self.registry:
            model, engine = explainer.model, explainer.engine
            metrics.model_info.labels(
                model.name, model.version, model.digest, engine.name, engine.device
            ).set(1)
