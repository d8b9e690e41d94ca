"""Lets identical requests in progress share one computation."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

Result = TypeVar("Result")

# Work stops at the deadline of the request that began it, so only one with much the same deadline joins.
_CLOSE_SECONDS = 3


@dataclass
class _Computation(Generic[Result]):
    task: asyncio.Task[Result]
    deadline: float
    waiting: int = 0


class SharedWork(Generic[Result]):
    """The work goes on for as long as any request waits for it."""

    def __init__(self) -> None:
        self._in_progress: dict[Hashable, _Computation[Result]] = {}

    async def run(
        self, key: Hashable, deadline: float, work: Callable[[], Coroutine[Any, Any, Result]]
    ) -> Result:
        if key in self._in_progress:
            is_close = abs(self._in_progress[key].deadline - deadline) < _CLOSE_SECONDS
            return await (self._wait_for(key) if is_close else work())
        self._in_progress[key] = _Computation(asyncio.create_task(work()), deadline)
        return await self._wait_for(key)

    async def _wait_for(self, key: Hashable) -> Result:
        computation = self._in_progress[key]
        computation.waiting += 1
        try:
            return await asyncio.shield(computation.task)
        finally:
            computation.waiting -= 1
            if computation.waiting == 0:
                del self._in_progress[key]
                computation.task.cancel()
