"""The worker processes that parse bodies and judge texts, for the service and the commands."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar

from whyflag.cores import MOST_DEFAULT_WORKERS, usable_cores
from whyflag.errors import DeadlineError, ModelError, WhyflagError, WorkerError
from whyflag.explain.explainer import Explainer
from whyflag.explain.pipeline import Model
from whyflag.serving import models
from whyflag.serving.fairness import FairSemaphore
from whyflag.serving.metrics import Metrics
from whyflag.serving.sizes import Size
from whyflag.serving.worker import Worker

logger = logging.getLogger(__name__)

Result = TypeVar("Result")
Reply = Callable[[Any], Coroutine[Any, Any, object]]  # answers what a job asks

_FEWEST_WORKERS = len(Size)  # each class of job leaves a worker for each smaller class
_FIRST_WORKERS = 2
_MOST_FAILED_STARTS = 3


def default_size() -> int:
    return max(_FEWEST_WORKERS, min(usable_cores(), MOST_DEFAULT_WORKERS))


class _Replies:
    """Takes a job's questions from its worker's thread to the event loop, until nobody waits for the job."""

    def __init__(self, reply: Reply) -> None:
        self._reply, self._loop = reply, asyncio.get_running_loop()
        self._lock = threading.Lock()
        self._waiting: Future[object] | None = None
        self._has_ended = False

    def __call__(self, question: object) -> object:
        with self._lock:
            if self._has_ended:
                return DeadlineError()
            self._waiting = asyncio.run_coroutine_threadsafe(self._reply(question), self._loop)
        try:
            return self._waiting.result()
        except CancelledError:
            return DeadlineError()
        except WhyflagError as error:
            return error.with_traceback(None)
        except Exception:
            logger.exception("the model failed on a text")
            return ModelError("the model failed on this text")

    def end(self) -> None:
        with self._lock:
            self._has_ended = True
            if self._waiting:
                self._waiting.cancel()


class WorkerPool:
    """A process starts when it is first needed. One that dies fails only its own job, and is replaced."""

    def __init__(
        self,
        explainers: Iterable[Explainer],
        size: int,
        metrics: Metrics,
        cpu_seconds: float | None = None,
        memory_bytes: int | None = None,
    ) -> None:
        self.size = size
        setup = partial(models.install, models.for_workers(explainers))
        self._workers = [Worker(setup, cpu_seconds, memory_bytes) for _ in range(size)]
        self._idle = list(self._workers)  # a stack, so that a light load keeps to the processes that it has
        self._slots = [FairSemaphore(size - each) for each in Size]  # for that class and larger ones
        self._threads = ThreadPoolExecutor(size, "whyflag-worker")  # each waits for one process
        self._metrics, self._is_closed = metrics, False
        self._recovering: set[asyncio.Task[None]] = set()
        metrics.busy_workers.set_function(lambda: self.size - len(self._idle))
        metrics.worker_bytes.set_function(lambda: sum(each.resident_bytes for each in self._workers))

    @property
    def healthy(self) -> bool:
        return all(worker.failed_starts < _MOST_FAILED_STARTS for worker in self._workers)

    @property
    def waiting(self) -> int:
        return sum(each.waiting for each in self._slots)

    def start(self) -> None:
        """Start the first processes now, so that the first requests do not wait for them."""
        list(self._threads.map(Worker.start, self._idle[-_FIRST_WORKERS:]))

    def fork(self) -> None:
        """Start all the processes as copies of this one, which must have no other thread and no torch."""
        for worker in self._workers:
            worker.fork()

    def use(self, explainers: Iterable[Explainer]) -> None:
        """These models, with their rules and exceptions, for every job that starts from now on."""
        setup = partial(models.install, models.for_workers(explainers))
        for worker in self._workers:
            worker.set_up_with(setup)

    def close(self) -> None:
        self._is_closed = True
        for worker in self._workers:
            worker.close()
        self._threads.shutdown(wait=False)

    async def with_model(
        self,
        caller: str,
        explainer: Explainer,
        job: Callable[[Model], Result],
        size: Size,
        reply: Reply | None = None,
    ) -> Result:
        return await self.run(caller, partial(models.with_model, explainer.model.name, job), size, reply)

    async def run(
        self, caller: str, job: Callable[[], Result], size: Size, reply: Reply | None = None
    ) -> Result:
        """If this is cancelled the process is killed, unless the job is small: a new process costs more."""
        with self._metrics.stage_seconds.labels("queue").time():
            slots = await self._acquire(caller, size)
        worker, loop, replies = self._idle.pop(), asyncio.get_running_loop(), reply and _Replies(reply)
        running = loop.run_in_executor(self._threads, copy_context().run, worker.run, job, replies)
        running.add_done_callback(lambda done: done.cancelled() or done.exception())  # or asyncio logs it
        try:
            return await asyncio.shield(running)
        except asyncio.CancelledError:
            if replies:
                replies.end()
            if size > Size.SMALL:
                worker.kill()
            raise
        except WorkerError as error:
            logger.warning("a worker failed: %s", error)
            self._metrics.worker_failures.labels(error.cause).inc()
            raise
        finally:
            if running.done() and worker.is_running:
                self._free(worker, slots)
            elif not self._is_closed:
                task = asyncio.create_task(self._free_when_ready(worker, running, slots))
                self._recovering.add(task)
                task.add_done_callback(self._recovering.discard)

    async def _acquire(self, caller: str, size: Size) -> list[FairSemaphore]:
        held: list[FairSemaphore] = []
        try:
            for slots in self._slots[size::-1]:
                await slots.acquire(caller)
                held.append(slots)
        except asyncio.CancelledError:
            for slots in held:
                slots.release()
            raise
        return held

    async def _free_when_ready(
        self, worker: Worker, running: Awaitable[object], slots: list[FairSemaphore]
    ) -> None:
        """After its job has ended and its process has been replaced, so that no request waits for either."""
        with suppress(Exception):  # its request has the error, or has gone
            await running
        with suppress(Exception):  # the next job tries again, and reports the fault
            await asyncio.get_running_loop().run_in_executor(self._threads, worker.start)
        self._free(worker, slots)

    def _free(self, worker: Worker, slots: list[FairSemaphore]) -> None:
        self._idle.append(worker)
        for each in slots:
            each.release()
