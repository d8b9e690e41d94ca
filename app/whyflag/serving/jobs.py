"""What a worker process does for one text of a request."""

import time
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from whyflag.errors import DeadlineError
from whyflag.explain.analysis import Analysis, Subject
from whyflag.explain.pipeline import Model, steps
from whyflag.schema import Options
from whyflag.serving.entries import packed, unpacked
from whyflag.serving.worker import ask

_REPORT_SECONDS = 0.25


class Outcome(NamedTuple):
    analysis: Analysis  # settled for the subject's origin
    entry: bytes | None = None  # for the cache
    seconds: dict[str, float] = {}  # by step
    rules_digest: str | None = None  # of the rules that the worker had


def analysed(
    model: Model, *, subject: Subject, options: Options, deadline: float, with_benign_spans: bool = True
) -> Outcome:
    """A slow text is reported after each step, so that what was found outlives a worker that is stopped."""
    seconds: dict[str, float] = defaultdict(float)
    started = since = time.monotonic()
    with suppress(DeadlineError):  # from the main process's model
        for step, (analysis,) in steps(model, [subject], options, with_benign_spans, deadline):
            seconds[step] += time.monotonic() - since
            since = time.monotonic()
            if since > deadline:
                break
            if since - started > _REPORT_SECONDS and not analysis.is_whole:
                ask(analysis.settled(model.knowledge, subject.origin))
    knowledge = model.knowledge
    entry, digest = packed(analysis, knowledge, subject.origin), knowledge.rules_digest if knowledge else None
    return Outcome(analysis.settled(knowledge, subject.origin), entry, seconds, digest)


def restored(model: Model, *, entry: bytes, subject: Subject) -> Analysis | None:
    """None if the entry is not one."""
    with suppress(ValueError):
        return unpacked(entry, model.knowledge, subject)
    return None
