"""Refuses work that would only wait."""

from collections.abc import Iterator
from contextlib import contextmanager

from whyflag.errors import OverloadedError


class Budget:
    """An amount that requests hold while they are in progress. Used from the event loop only."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self.held = 0

    def take(self, amount: int) -> None:
        # The last one in may pass the limit, or a request larger than it could never be served.
        if self.held >= self._limit:
            raise OverloadedError("the service is at capacity; try again shortly")
        self.held += amount

    def release(self, amount: int) -> None:
        self.held -= amount

    @contextmanager
    def hold(self, amount: int) -> Iterator[None]:
        self.take(amount)
        try:
            yield
        finally:
            self.release(amount)
