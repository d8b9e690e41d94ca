"""Refuses work that would only wait, and keeps a share of the room for each caller."""

import time
from typing import Self

from whyflag.errors import OverloadedError
from whyflag.serving.sizes import Size

BUDGET_FACTORS = {Size.SMALL: 1, Size.MEDIUM: 4, Size.LARGE: 16}  # times WHYFLAG_MAX_QUEUED_TOKENS

_HARD_LIMIT_FACTOR = 2
_LEAST_SHARE = 1 / 8  # of the configured limit, so that a slow model can still have a queue
_SMOOTHING = 0.2  # the newest request's weight in the measured speed


class Budget:
    """The tokens of the requests in progress in one size class. Used from the event loop only."""

    def __init__(self, most_tokens: int, seconds: float | None = None) -> None:
        """With `seconds`, the limit falls to the tokens that are lately answered in that time."""
        self._most_tokens, self._seconds, self.held = most_tokens, seconds, 0
        self._held_by: dict[str, int] = {}
        self._seconds_per_token = 0.0

    @property
    def limit(self) -> float:
        if not (self._seconds and self._seconds_per_token):
            return self._most_tokens
        answerable = self._seconds / self._seconds_per_token
        return min(max(answerable, _LEAST_SHARE * self._most_tokens), self._most_tokens)

    def check_room(self, caller: str) -> None:
        """A full budget still admits a caller that holds less than an equal share, up to a hard limit."""
        # What is asked for plays no part, or a request larger than the limit could never be served.
        limit, callers = self.limit, len(self._held_by) + (caller not in self._held_by)
        if self.held < limit:
            return
        # One caller's excess, from a large request or a limit that has fallen, must not shut out the others.
        counted = sum(min(held, limit) for held in self._held_by.values())
        if self._held_by.get(caller, 0) * callers >= limit or counted >= _HARD_LIMIT_FACTOR * limit:
            raise OverloadedError

    def add(self, caller: str, tokens: int) -> None:
        self.held += tokens
        if held := self._held_by.pop(caller, 0) + tokens:
            self._held_by[caller] = held

    def record_speed(self, tokens: int, seconds: float) -> None:
        """A request took this long, and this many tokens were held when it was admitted, its own included."""
        self._seconds_per_token += _SMOOTHING * (seconds / tokens - self._seconds_per_token)


class Admission:
    def __init__(self, max_queued_tokens: int, queue_seconds: float) -> None:
        self.budgets = {
            size: Budget(factor * max_queued_tokens, queue_seconds if size == Size.SMALL else None)
            for size, factor in BUDGET_FACTORS.items()
        }

    @property
    def held(self) -> int:
        return sum(budget.held for budget in self.budgets.values())


class Claim:
    """The tokens that one request holds, for each of its texts until that is answered."""

    def __init__(self, admission: Admission, caller: str) -> None:
        self._budgets, self._caller = admission.budgets, caller
        self._tokens: dict[str, int] = {}
        self._budget: Budget | None = None
        self._admitted_at, self._held_when_admitted = 0.0, 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *details: object) -> None:
        if self._budget and error is None:
            self._budget.record_speed(self._held_when_admitted, time.monotonic() - self._admitted_at)
        for text in list(self._tokens):
            self.release(text)

    def admit(self, tokens: dict[str, int]) -> None:
        """Once, for all the texts. Raises OverloadedError if there is no room."""
        if total := sum(tokens.values()):
            budget = self._budgets[Size.of(total)]
            budget.check_room(self._caller)
            budget.add(self._caller, total)
            self._budget, self._tokens = budget, tokens
            self._admitted_at, self._held_when_admitted = time.monotonic(), budget.held

    def release(self, text: str) -> None:
        if self._budget:
            self._budget.add(self._caller, -self._tokens.pop(text))
