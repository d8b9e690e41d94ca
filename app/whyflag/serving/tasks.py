"""One text's way through the model thread, and the running of a batch of them."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

from whyflag.errors import ModelError, TooLargeError, WhyflagError
from whyflag.explain.explainer import Explainer
from whyflag.explain.finding import Finding
from whyflag.schema import Explanation, Options
from whyflag.serving.metrics import Metrics
from whyflag.turns import on_pause

logger = logging.getLogger(__name__)

Outcome = tuple[Finding, Explanation] | WhyflagError

_CHARACTERS_PER_TOKEN = 5
_TOKENS_PER_TEXT = 300  # what a text costs however short it is
_HIT_DISCOUNT = 20
LARGE_TOKENS = 8192  # above this a text runs alone, however large a batch may be
_OUTGROWN_TOKENS = 100_000
_MOST_SMALL_CHARACTERS = 64_000  # read from all layers


def estimated_tokens(text: str) -> int:
    """The queue must price a text before anything has read it."""
    return _TOKENS_PER_TEXT + len(text) // _CHARACTERS_PER_TOKEN


@dataclass(eq=False)
class Task:
    explainer: Explainer
    text: str
    digest: str
    options: Options
    cached: Finding | None  # if set, only the text has to be put back in
    deliver: Callable[[Outcome], None]
    abandoned: bool = False
    outgrown: bool = False
    queued_at: float = field(default_factory=time.perf_counter)

    @property
    def tokens(self) -> int:
        if self.cached and not self.cached.has_layers:
            return _TOKENS_PER_TEXT + estimated_tokens(self.text) // _HIT_DISCOUNT
        return estimated_tokens(self.text) + _OUTGROWN_TOKENS * self.outgrown


class Abandoned(BaseException):
    """Unwinds work that nobody waits for. Not an `Exception`, so that nothing takes it for a fault."""


class Outgrown(BaseException):
    """A short text has decoded to a long one, and belongs with the large."""

    def __init__(self, task: Task) -> None:
        self.task = task


def _reading(task: Task) -> AbstractContextManager[None]:
    read = 0

    def count(characters: int) -> None:
        nonlocal read
        if (read := read + characters) > _MOST_SMALL_CHARACTERS:
            raise Outgrown(task)

    return nullcontext() if task.tokens > LARGE_TOKENS else on_pause(count)


def run_batch(tasks: Sequence[Task], metrics: Metrics) -> list[Outcome]:
    """An outcome for each task; all are for one model. If the batch fails, each is tried alone."""
    try:
        return _explain(tasks, metrics)
    except Exception as error:
        if len(tasks) == 1:
            if isinstance(error, TooLargeError):
                return [TooLargeError(str(error))]  # a new one, whose traceback holds no tensors
            logger.exception("the model failed on a text")
            metrics.model_errors.inc()
            return [ModelError("the model failed on this text")]
    return [outcome for task in tasks for outcome in run_batch([task], metrics)]


def _explain(tasks: Sequence[Task], metrics: Metrics) -> list[Outcome]:
    explainer, fresh = tasks[0].explainer, [task for task in tasks if task.cached is None]
    jobs, findings = {}, {}
    if fresh:
        metrics.batch_size.observe(len(fresh))
        with metrics.stage_seconds.labels("tokenize").time():
            for task in fresh:
                with _reading(task):
                    jobs[task] = explainer.prepare(task.text, task.options)
        with metrics.stage_seconds.labels("model").time():
            findings = dict(zip(fresh, explainer.find(list(jobs.values())), strict=True))
    outcomes: list[Outcome] = []
    with metrics.stage_seconds.labels("spans").time():
        for task in tasks:
            finding, tokens = (task.cached, None) if task.cached else (findings[task], jobs[task].tokens)
            with _reading(task):
                explanation = explainer.render(task.text, task.digest, task.options, finding, tokens)
            outcomes.append((finding, explanation))
    return outcomes
