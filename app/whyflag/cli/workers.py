"""Hands a command's chunks to the service's pool, and takes the results back in order."""

import asyncio
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack

from whyflag.cli.chunks import Chunk
from whyflag.cli.inputs import Item
from whyflag.cli.tuning import switch_threads_promptly
from whyflag.errors import WhyflagError
from whyflag.explain.explainer import Explainer
from whyflag.serving.metrics import Metrics
from whyflag.serving.models import Request
from whyflag.serving.pool import WorkerPool
from whyflag.serving.sizes import Size

_CHUNKS_PER_WORKER = 3  # in progress


class Workers:
    def __init__(self, explainer: Explainer, count: int, can_fork: bool, stack: ExitStack) -> None:
        self._explainer, self._pool = explainer, WorkerPool([explainer], count, Metrics())
        if can_fork:
            self._pool.fork()
        switch_threads_promptly()  # or a worker waits for its next chunk
        self._loop = stack.enter_context(asyncio.Runner()).get_loop()
        stack.callback(self._pool.close)

    def explained(self, chunks: Iterable[Chunk]) -> Iterator[Item]:
        running: deque[asyncio.Task[list[Item]]] = deque()
        for chunk in chunks:
            running.append(self._loop.create_task(self._explain(chunk)))
            if len(running) > _CHUNKS_PER_WORKER * self._pool.size:
                yield from self._loop.run_until_complete(running.popleft())
        while running:
            yield from self._loop.run_until_complete(running.popleft())

    async def _explain(self, chunk: Chunk) -> list[Item]:
        """As a small job, which any worker may take. If the worker dies, each script is tried alone."""
        try:
            results = await self._pool.with_model(
                "", self._explainer, chunk.job, Size.SMALL, self._from_model
            )
        except WhyflagError as error:
            if len(chunk.items) > 1:
                return [
                    each for item in chunk.items for each in await self._explain(chunk._replace(items=[item]))
                ]
            results = [error]
        return chunk.with_results(results)

    async def _from_model(self, request: Request) -> object:
        """A whole chunk at a time, so that the output never depends on timing."""
        return request.answered_by(self._explainer)
