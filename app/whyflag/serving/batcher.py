"""The one model thread, and the queue that feeds it.

There is no timer: the thread takes whatever is waiting, up to a token budget, so a lone request never waits.
A text larger than the budget runs alone, and small ones run whenever it pauses.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Sequence

from whyflag.errors import ModelError, NotReadyError
from whyflag.explain.explainer import Explainer
from whyflag.explain.registry import exercise
from whyflag.serving.metrics import Metrics
from whyflag.serving.tasks import Abandoned, Task, run_batch
from whyflag.turns import on_pause

logger = logging.getLogger(__name__)

_TURN_SECONDS = 0.002  # a large text's shortest turn, so that a flood of small ones cannot starve it


class Batcher:
    def __init__(self, batch_tokens: int, stall_seconds: float, metrics: Metrics) -> None:
        self._batch_tokens, self._stall_seconds, self._metrics = batch_tokens, stall_seconds, metrics
        self._small: deque[Task] = deque()
        self._large: deque[Task] = deque()
        self._running: set[Task] = set()
        self._changed = threading.Condition()
        self._stopped = False
        self._last_progress = time.monotonic()
        self._thread = threading.Thread(target=self._work, name="whyflag-model", daemon=True)
        metrics.queue_depth.set_function(lambda: len(self._small) + len(self._large))
        metrics.healthy.set_function(lambda: self.healthy)

    @property
    def healthy(self) -> bool:
        stalled = bool(self._running) and time.monotonic() - self._last_progress > self._stall_seconds
        return self._thread.is_alive() and not self._stopped and not stalled

    def start(self) -> None:
        self._thread.start()

    def stop(self, seconds: float) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify()
        self._thread.join(seconds)

    def submit(self, task: Task) -> None:
        with self._changed:
            if self._stopped:
                raise NotReadyError("the model thread has stopped")
            (self._large if task.tokens > self._batch_tokens else self._small).append(task)
            self._changed.notify()

    def abandon(self, task: Task) -> None:
        with self._changed:
            task.abandoned = True
            for queue in (self._small, self._large):
                if task in queue:
                    queue.remove(task)

    def _work(self) -> None:
        try:
            while self._wait_for_work():
                self._run(self._take_small())
                if large := self._take_large():
                    self._run_with_turns(large)
        except BaseException:
            logger.exception("the model thread has stopped")
        finally:
            with self._changed:
                self._stopped = True
                for task in [*self._running, *self._small, *self._large]:
                    task.deliver(NotReadyError("the model thread has stopped"))

    def _wait_for_work(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._small or self._large or self._stopped)
            return not self._stopped

    def _take_small(self) -> list[Task]:
        batch: list[Task] = []
        room = self._batch_tokens
        with self._changed:
            while self._small and self._small[0].tokens <= room:
                batch.append(self._small.popleft())
                room -= batch[-1].tokens
        return batch

    def _take_large(self) -> Task | None:
        with self._changed:
            return self._large.popleft() if self._large else None

    def _run_with_turns(self, task: Task) -> None:
        def give_way() -> None:
            if task.abandoned or self._stopped:
                raise Abandoned
            if time.monotonic() - self._last_progress >= _TURN_SECONDS:
                with on_pause(None):
                    self._run(self._take_small())

        try:
            with on_pause(give_way):
                self._run([task])
        except Abandoned:
            self._running.discard(task)

    def _run(self, batch: Sequence[Task]) -> None:
        self._last_progress = time.monotonic()
        self._running.update(batch)
        by_model: dict[Explainer, list[Task]] = {}
        for task in batch:
            self._metrics.stage_seconds.labels("queue").observe(time.perf_counter() - task.queued_at)
            by_model.setdefault(task.explainer, []).append(task)
        for explainer, tasks in by_model.items():
            outcomes = run_batch(tasks, self._metrics)
            for task, outcome in zip(tasks, outcomes, strict=True):
                task.deliver(outcome)
            if any(isinstance(outcome, ModelError) for outcome in outcomes):
                exercise(explainer)  # if this fails too, the fault is the device's, and it ends the thread
        self._running.difference_update(batch)
        self._last_progress = time.monotonic()
