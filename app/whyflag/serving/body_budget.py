"""Bounds the memory of all request bodies together. When it is full, the heaviest caller loses a request."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

BODIES_IN_MEMORY = 4  # of the largest size
_LEAST_BYTES = 128_000  # for a request however small, which also bounds their number


@dataclass(eq=False)
class Body:
    caller: str
    evict: Callable[[], None]  # ends its request
    is_complete: bool = False
    grew_at: float = field(default_factory=time.monotonic)


class BodyBudget:
    """Used from the event loop only."""

    def __init__(self, max_body_bytes: int) -> None:
        self.limit = max(BODIES_IN_MEMORY * max_body_bytes, 256 * _LEAST_BYTES)
        self._held = 0
        self._sizes: defaultdict[str, dict[Body, int]] = defaultdict(dict)  # by caller

    def hold(self, body: Body, size: int) -> None:
        """`size` is what has arrived so far. The body that is evicted can be this one."""
        sizes, size = self._sizes[body.caller], max(size, _LEAST_BYTES)
        self._held += size - sizes.get(body, 0)
        sizes[body], body.grew_at = size, time.monotonic()
        while self._held > self.limit:
            heaviest = max(self._sizes.values(), key=lambda own: sum(own.values()))
            evicted = min(heaviest, key=_eviction_order)
            self.release(evicted)
            evicted.evict()

    def release(self, body: Body) -> None:
        self._held -= self._sizes[body.caller].pop(body, 0)
        if not self._sizes[body.caller]:
            del self._sizes[body.caller]


def _eviction_order(body: Body) -> tuple[bool, float]:
    """The upload that has been silent longest goes first. Of complete bodies, the newest loses least work."""
    return body.is_complete, -body.grew_at if body.is_complete else body.grew_at
