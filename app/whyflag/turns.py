"""Lets long work give way. It calls `pause` between steps, and whoever runs it decides what happens then."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_on_pause: ContextVar[Callable[[], None] | None] = ContextVar("on_pause", default=None)


def pause() -> None:
    if (callback := _on_pause.get()) is not None:
        callback()


@contextmanager
def on_pause(callback: Callable[[], None] | None) -> Iterator[None]:
    token = _on_pause.set(callback)
    try:
        yield
    finally:
        _on_pause.reset(token)
