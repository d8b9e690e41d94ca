"""Runs a request's texts a few at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")


async def for_each(work: Callable[[Item], Awaitable[None]], *groups: tuple[Sequence[Item], int]) -> None:
    """Each group is items, and how many of them may be in progress at once. An error stops them all."""

    async def take_from(waiting: Iterator[Item]) -> None:
        for item in waiting:
            await work(item)

    queues = [each for items, at_once in groups for each in [iter(items)] * min(at_once, len(items))]
    if len(queues) == 1:  # the usual request needs no task of its own
        await take_from(queues[0])
        return
    try:
        async with asyncio.TaskGroup() as tasks:
            for waiting in queues:
                tasks.create_task(take_from(waiting))
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
