"""Lets long work give way. It calls `pause` between steps, and whoever runs it decides what happens then."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

_ITEMS_PER_PAUSE = 256
_on_pause: ContextVar[Callable[[int], None] | None] = ContextVar("on_pause", default=None)


def pause(characters: int = 0) -> None:
    """A tokenizer also says how many characters it is about to read."""
    if (callback := _on_pause.get()) is not None:
        callback(characters)


def paused(items: Iterable[Item]) -> Iterator[Item]:
    """The same items, with a pause now and then."""
    for number, item in enumerate(items, start=1):
        if number % _ITEMS_PER_PAUSE == 0:
            pause()
        yield item


@contextmanager
def on_pause(callback: Callable[[int], None]) -> Iterator[None]:
    token = _on_pause.set(callback)
    try:
        yield
    finally:
        _on_pause.reset(token)
