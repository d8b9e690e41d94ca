"""Refuses work that would only wait, and keeps a share of the room for each caller."""

from typing import Self

from whyflag.errors import OverloadedError
from whyflag.serving.sizes import Size

BUDGET_FACTORS = {Size.SMALL: 1, Size.MEDIUM: 10, Size.LARGE: 80}  # times WHYFLAG_MAX_QUEUED_TOKENS

_HARD_LIMIT_FACTOR = 2


class Budget:
    """The tokens of the requests in progress in one size class. Used from the event loop only."""

    def __init__(self, limit: int) -> None:
        self._limit, self.held = limit, 0
        self._held_by: dict[str, int] = {}

    def check_room(self, caller: str) -> None:
        """A full budget still admits a caller that holds less than an equal share, up to a hard limit."""
        # What is asked for plays no part, or a request larger than the limit could never be served.
        callers = len(self._held_by) + (caller not in self._held_by)
        is_under_its_share = self._held_by.get(caller, 0) * callers < self._limit
        if self.held >= self._limit * (_HARD_LIMIT_FACTOR if is_under_its_share else 1):
            raise OverloadedError

    def add(self, caller: str, tokens: int) -> None:
        self.held += tokens
        if held := self._held_by.pop(caller, 0) + tokens:
            self._held_by[caller] = held


class Admission:
    def __init__(self, max_queued_tokens: int) -> None:
        self.budgets = {size: Budget(factor * max_queued_tokens) for size, factor in BUDGET_FACTORS.items()}

    @property
    def held(self) -> int:
        return sum(budget.held for budget in self.budgets.values())


class Claim:
    """The tokens that one request holds: an estimate for each text until it is read, and then its own."""

    def __init__(self, admission: Admission, caller: str) -> None:
        self._budgets, self._caller = admission.budgets, caller
        self._tokens: dict[str, int] = {}
        self._total = 0
        self._size: Size | None = None
        self._has_ended = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.update(dict.fromkeys(self._tokens, 0))
        self._has_ended = True

    def update(self, tokens: dict[str, int]) -> None:
        """A request can be refused at its first claim, and when it turns out to be of a larger class."""
        if self._has_ended:  # its work goes on for an identical request, which has a claim of its own
            return
        total = self._total + sum(count - self._tokens.get(text, 0) for text, count in tokens.items())
        size = self._size
        if total and (size is None or Size.of(total) > size):
            size = Size.of(total)
            self._budgets[size].check_room(self._caller)
        if self._size is not None:
            self._budgets[self._size].add(self._caller, -self._total)
        if size is not None:
            self._budgets[size].add(self._caller, total)
        self._tokens |= tokens
        self._total, self._size = total, size
