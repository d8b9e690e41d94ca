"""Queues in which callers take turns, so that one with much waiting delays the others by little."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Generic, TypeVar

Item = TypeVar("Item")


class FairQueue(Generic[Item]):
    """Round robin over callers, and first in, first out for each."""

    def __init__(self) -> None:
        self._queues: dict[str, deque[Item]] = {}  # in the order of their next turns
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def put(self, caller: str, item: Item) -> None:
        self._queues.setdefault(caller, deque()).append(item)
        self._length += 1

    def peek(self) -> Item:
        return next(iter(self._queues.values()))[0]

    def pop(self) -> Item:
        queue = self._queues.pop(caller := next(iter(self._queues)))
        item = queue.popleft()
        if queue:
            self._queues[caller] = queue
        self._length -= 1
        return item

    def discard(self, caller: str, item: Item) -> None:
        with suppress(KeyError, ValueError):
            self._queues[caller].remove(item)
            self._length -= 1
            if not self._queues[caller]:
                del self._queues[caller]


class FairSemaphore:
    """Used from the event loop only."""

    def __init__(self, slots: int) -> None:
        self._free = slots
        self._waiting: FairQueue[asyncio.Future[None]] = FairQueue()

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    async def acquire(self, caller: str) -> None:
        if self._free:
            self._free -= 1
            return
        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._waiting.put(caller, turn)
        try:
            await turn
        except asyncio.CancelledError:
            if turn.cancelled():
                self._waiting.discard(caller, turn)
            else:  # the slot came at the same moment
                self.release()
            raise

    def release(self) -> None:
        while self._waiting:
            if not (turn := self._waiting.pop()).done():
                turn.set_result(None)
                return
        self._free += 1

    @asynccontextmanager
    async def slot(self, caller: str) -> AsyncIterator[None]:
        await self.acquire(caller)
        try:
            yield
        finally:
            self.release()
