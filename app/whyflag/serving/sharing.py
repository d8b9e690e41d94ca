"""Lets identical requests in progress share one computation."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

Result = TypeVar("Result")


@dataclass
class _Computation(Generic[Result]):
    task: asyncio.Task[Result]
    waiting: int = 0


class SharedWork(Generic[Result]):
    """The work goes on for as long as any request waits for it."""

    def __init__(self) -> None:
        self._in_progress: dict[Hashable, _Computation[Result]] = {}

    async def run(self, key: Hashable, work: Callable[[], Coroutine[Any, Any, Result]]) -> Result:
        if key not in self._in_progress:
            self._in_progress[key] = _Computation(asyncio.create_task(work()))
        computation = self._in_progress[key]
        computation.waiting += 1
        try:
            return await asyncio.shield(computation.task)
        finally:
            computation.waiting -= 1
            if computation.waiting == 0:
                del self._in_progress[key]
                computation.task.cancel()
