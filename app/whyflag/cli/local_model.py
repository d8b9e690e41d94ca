"""Explains the scripts of a command, in order. With enough of them, the service's pool does."""

import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain

from whyflag.cli.chunks import chunks
from whyflag.cli.inputs import Item
from whyflag.cores import MOST_DEFAULT_WORKERS, usable_cores
from whyflag.explain.registry import load_explainer
from whyflag.schema import Options
from whyflag.settings import read_settings

# Less work would not repay a worker's start. A forked one has nothing to load.
_WORK_PER_SPAWNED, _WORK_PER_FORKED = 200_000, 20_000


class LocalModel:
    def __init__(
        self,
        model: str,
        options: Options,
        items: Iterable[Item],
        stack: ExitStack,
        with_benign_spans: bool = True,
    ) -> None:
        settings = read_settings()
        self._explainer = explainer = load_explainer(model, settings)
        explainer.check(options)
        self.positive_label = explainer.manifest.positive_label

        # A fork would copy the locks of other threads, and break CUDA.
        can_fork = sys.platform == "linux" and "torch" not in sys.modules and threading.active_count() == 1
        each = _WORK_PER_FORKED if can_fork else _WORK_PER_SPAWNED
        most = min(usable_cores(), settings.threads or MOST_DEFAULT_WORKERS)
        waiting, first, work = chunks(items, options, with_benign_spans), [], 0
        while most > 1 and work < most * each and (chunk := next(waiting, None)):
            first.append(chunk)
            work += chunk.work
        self._chunks, self._workers = chain(first, waiting), None
        if (count := min(most, len(first), work // each)) > 1:
            from whyflag.cli.workers import Workers  # asyncio and the metrics are slow to import

            self._workers = Workers(explainer, count, can_fork, stack)

    def explained(self) -> Iterator[Item]:
        if self._workers:
            return self._workers.explained(self._chunks)
        return (item for chunk in self._chunks for item in chunk.with_results(chunk.job(self._explainer)))
