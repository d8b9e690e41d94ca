"""The one model thread, and the queue that feeds it.

There is no timer: the thread takes whatever is waiting, up to a token budget, so a lone request never waits.
A large text runs alone, and much smaller ones run whenever it pauses.
"""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Sequence

from whyflag.errors import ModelError, NotReadyError
from whyflag.explain.explainer import Explainer
from whyflag.serving.metrics import Metrics
from whyflag.serving.tasks import LARGE_TOKENS, Abandoned, Outgrown, Task, run_batch
from whyflag.turns import on_pause

logger = logging.getLogger(__name__)

_TURN_SECONDS = 0.002  # a large text's shortest turn, so that a flood of small ones cannot starve it
_MUCH_SMALLER = 4


class Batcher:
    def __init__(self, batch_tokens: int, stall_seconds: float, metrics: Metrics) -> None:
        self._batch_tokens, self._stall_seconds, self._metrics = batch_tokens, stall_seconds, metrics
        self._large_tokens = min(batch_tokens, LARGE_TOKENS)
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
            (self._large if task.tokens > self._large_tokens else self._small).append(task)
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
                self._take_turn(math.inf)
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

    def _take_large(self, most_tokens: float) -> list[Task]:
        with self._changed:
            taken = [task for task in self._large if task.tokens <= most_tokens][:1]
            for task in taken:
                self._large.remove(task)
            return taken

    def _take_turn(self, most_tokens: float) -> None:
        self._run(self._take_small())
        self._run(self._take_large(most_tokens))

    def _run(self, batch: Sequence[Task]) -> None:
        self._running.update(batch)
        by_model: dict[Explainer, list[Task]] = {}
        for task in batch:
            self._metrics.stage_seconds.labels("queue").observe(time.perf_counter() - task.queued_at)
            by_model.setdefault(task.explainer, []).append(task)
        for tasks in by_model.values():
            while tasks:
                try:
                    self._answer(tasks)
                    break
                except Abandoned:
                    break
                except Outgrown as signal:
                    signal.task.outgrown = True
                    tasks.remove(signal.task)
                    with self._changed:
                        self._large.append(signal.task)
        self._running.difference_update(batch)

    def _answer(self, tasks: Sequence[Task]) -> None:
        """All are for one model."""
        turn_started = self._last_progress = time.monotonic()

        def give_way(_: int) -> None:
            nonlocal turn_started
            self._last_progress = time.monotonic()
            if self._stopped or all(task.abandoned for task in tasks):
                raise Abandoned
            if tasks[0].tokens > self._large_tokens and self._last_progress - turn_started >= _TURN_SECONDS:
                self._take_turn(tasks[0].tokens / _MUCH_SMALLER)
                turn_started = time.monotonic()

        with on_pause(give_way):
            outcomes = run_batch(tasks, self._metrics)
            for task, outcome in zip(tasks, outcomes, strict=True):
                task.deliver(outcome)
            if any(isinstance(outcome, ModelError) for outcome in outcomes):
                tasks[0].explainer.warm_up()  # if this fails too, the device is at fault, and the thread ends
