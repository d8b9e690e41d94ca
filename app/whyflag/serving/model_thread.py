"""A thread that runs the models that need torch, and the queue that feeds it.

There is no timer: the thread takes whatever is waiting, up to a token budget, so a lone request never waits.
"""

import asyncio
import logging
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from whyflag.errors import ModelError, NotReadyError, TooLargeError, WhyflagError
from whyflag.explain.explainer import Explainer
from whyflag.model.engine import CancelledError
from whyflag.serving.fairness import FairQueue
from whyflag.serving.metrics import Metrics

logger = logging.getLogger(__name__)

Input = TypeVar("Input")
Output = TypeVar("Output")
Step = Callable[[Sequence[Input], threading.Event], list[Output]]  # an explainer's `find` or `rescore`


@dataclass(eq=False)
class _Task:
    explainer: Explainer
    step: Step[Any, Any]
    given: object
    tokens: int
    result: asyncio.Future[Any]
    is_abandoned: bool = False
    queued_at: float = field(default_factory=time.perf_counter)

    def deliver(self, outcome: object) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self.result.get_loop().call_soon_threadsafe(self._settle, outcome)

    def _settle(self, outcome: object) -> None:
        if not self.result.done():
            self.result.set_result(outcome)


class ModelThread:
    def __init__(self, batch_tokens: int, stall_seconds: float, metrics: Metrics) -> None:
        self._batch_tokens, self._stall_seconds, self._metrics = batch_tokens, stall_seconds, metrics
        self.queue: FairQueue[_Task] = FairQueue()
        self._batch: list[_Task] = []
        self._batch_started = 0.0
        self._cancelled = threading.Event()  # set once nobody waits for the batch
        self._changed = threading.Condition()
        self._is_stopped = False
        torch = sys.modules.get("torch")  # it is loaded only if a model needs it
        self._set_threads = partial(torch.set_num_threads, torch.get_num_threads()) if torch else None
        self._thread = threading.Thread(target=self._work, name="whyflag-model", daemon=True)

    @property
    def healthy(self) -> bool:
        is_stalled = bool(self._batch) and time.monotonic() - self._batch_started > self._stall_seconds
        return self._thread.is_alive() and not self._is_stopped and not is_stalled

    def start(self) -> None:
        self._thread.start()

    def stop(self, seconds: float) -> None:
        with self._changed:
            self._is_stopped = True
            self._cancelled.set()
            self._changed.notify()
        self._thread.join(seconds)

    async def run(
        self,
        caller: str,
        explainer: Explainer,
        step: Step[Input, Output],
        given: Input,
        tokens: int,
    ) -> Output:
        """One step for one text, in a batch with others that wait for the same step."""
        task = _Task(explainer, step, given, tokens, asyncio.get_running_loop().create_future())
        with self._changed:
            if self._is_stopped:
                raise NotReadyError("the model thread has stopped")
            self.queue.put(caller, task)
            self._changed.notify()
        try:
            outcome: Output | WhyflagError = await task.result
        except asyncio.CancelledError:
            with self._changed:
                task.is_abandoned = True
                self.queue.discard(caller, task)
                if all(each.is_abandoned for each in self._batch):
                    self._cancelled.set()
            raise
        if isinstance(outcome, WhyflagError):
            raise outcome
        return outcome

    def _work(self) -> None:
        if self._set_threads:  # OpenMP keeps the number for each thread
            self._set_threads()
        try:
            while self._take_batch():
                with suppress(CancelledError):
                    self._run_batch()
        except BaseException:
            logger.exception("the model thread has stopped")
        finally:
            with self._changed:
                self._is_stopped = True
                for task in [*self._batch, *(self.queue.pop() for _ in range(len(self.queue)))]:
                    task.deliver(NotReadyError("the model thread has stopped"))

    def _take_batch(self) -> bool:
        with self._changed:
            self._batch, room = [], self._batch_tokens
            self._changed.wait_for(lambda: self.queue or self._is_stopped)
            self._batch_started = time.monotonic()
            self._cancelled.clear()
            while self.queue and (not self._batch or self.queue.peek().tokens <= room):
                self._batch.append(self.queue.pop())
                room -= self._batch[-1].tokens
            return not self._is_stopped

    def _run_batch(self) -> None:
        groups: dict[Step[Any, Any], list[_Task]] = {}
        for task in self._batch:
            self._metrics.stage_seconds.labels("batch_queue").observe(time.perf_counter() - task.queued_at)
            groups.setdefault(task.step, []).append(task)
        for tasks in groups.values():
            outcomes = self._outcomes(tasks)
            for task, outcome in zip(tasks, outcomes, strict=True):
                task.deliver(outcome)
            if any(isinstance(outcome, ModelError) for outcome in outcomes):
                tasks[0].explainer.warm_up()  # if this fails too, the device is at fault, and the thread ends

    def _outcomes(self, tasks: list[_Task]) -> list[object]:
        """If the batch fails, each text is tried alone."""
        try:
            self._metrics.batch_size.observe(len(tasks))
            return tasks[0].step([task.given for task in tasks], self._cancelled)
        except CancelledError:
            raise
        except Exception as error:
            if len(tasks) == 1:
                if isinstance(error, TooLargeError):
                    return [TooLargeError(str(error))]  # a new one, whose traceback holds no tensors
                logger.exception("the model failed on a text")
                self._metrics.model_errors.inc()
                return [ModelError("the model failed on this text")]
        return [outcome for task in tasks for outcome in self._outcomes([task])]
