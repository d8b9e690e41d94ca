"""How much decoding and evaluation one text may cause, so that work stays in proportion to its size."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from whyflag import limits

Value = TypeVar("Value")

SMALL = 32_000  # characters. Layers up to this size have a share of their own, which no large one can use up

_SPARE_STEPS = 400_000
_STEPS_FOR_A_STATEMENT = 500  # that it is sure of, whatever came before it
_BYTES_PER_STEP = 256  # of a value that is made, which bounds memory by the steps
_SPARE_ARGUMENTS = 2_000_000  # characters of long arguments, beyond the length of the text


class OverBudgetError(ValueError):
    """An operation would take more steps or memory than are left."""


class OutOfTimeError(Exception):
    """The reading has to stop, and to give what it has found."""


class _Share:
    """Characters, with a part that is kept for small texts."""

    def __init__(self, large: int, small: int) -> None:
        self.large, self.small = large, small

    def take(self, wanted: int) -> bool:
        if wanted <= min(SMALL, self.small):
            self.small -= wanted
        elif wanted <= self.large:
            self.large -= wanted
        else:
            return False
        return True


class Allowance:
    def __init__(self, input_length: int, deadline: float | None = None) -> None:
        """`deadline` is on the clock of `time.monotonic`."""
        own = limits.DECODED_PER_CHARACTER * input_length + limits.SPARE_DECODED_CHARACTERS
        self.binary_left = self.longest_value = min(own, limits.MAX_TEXT_CHARACTERS)
        small = min(own // 2, limits.MAX_TEXT_CHARACTERS // 4)
        self._decoded, self._code = _Share(self.longest_value, small), _Share(self.longest_value, small)
        self._arguments_left = _SPARE_ARGUMENTS + input_length
        self._copies_left = 2 * _SPARE_ARGUMENTS + input_length
        self.steps = self._most_steps = _SPARE_STEPS + min(
            limits.STEPS_PER_CHARACTER * input_length, limits.MAX_STEPS
        )
        self._reserve = self._floor = _SPARE_STEPS // 8
        self._nodes = limits.MAX_PARSED_NODES
        self._deadline = math.inf if deadline is None else deadline
        self._halfway = (time.monotonic() + self._deadline) / 2
        self.exceeded = False  # decoded text was left out
        self.fell_short = False  # something else was not worked out
        self.was_late = False

    @property
    def left(self) -> int:
        """The most characters that one more layer can have."""
        return max(self._decoded.large, min(SMALL, self._decoded.small))

    def take(self, wanted: int) -> int:
        """Spend on `wanted` decoded characters or bytes, and return how many of them may be kept."""
        if self._decoded.take(wanted):
            return wanted
        granted = min(self._decoded.large, SMALL)
        self._decoded.large, self.exceeded = 0, True
        return granted

    def take_code(self, length: int) -> bool:
        """Whether a further text of this length may be read as code."""
        return self._code.take(length + 20)

    def take_argument(self, length: int) -> bool:
        """Whether an action may keep a long argument whole."""
        self._arguments_left -= length
        self.exceeded |= self._arguments_left < 0
        return self._arguments_left >= 0

    def take_copy(self, length: int) -> bool:
        """Whether a long action may be noted again, with another value that one argument may have."""
        self._copies_left -= length
        self.exceeded |= self._copies_left < 0
        return self._copies_left >= 0

    def take_nodes(self, count: int) -> bool:
        self._nodes -= count
        return self._nodes >= 0

    def may_parse(self, length: int) -> bool:
        """A further statement of a script of this length. A large one leaves time and nodes for the rest."""
        if length <= SMALL:
            self._nodes = max(self._nodes, 2 * length)
            return not self.is_late()
        if time.monotonic() > self._halfway:
            self.was_late = True
            return False
        return self._nodes > 0

    def is_late(self) -> bool:
        late = time.monotonic() > self._deadline
        self.was_late |= late
        return late

    def earn(self, characters: int) -> None:
        """For a statement that is reached for the first time, so that a script's end is not starved."""
        if self.is_late():
            raise OutOfTimeError
        earned = max(self.steps, _STEPS_FOR_A_STATEMENT) + limits.STEPS_PER_CHARACTER * characters
        self.steps = min(earned, self._most_steps)

    @contextmanager
    def half_of_the_steps(self) -> Iterator[None]:
        """For a loop, so that an endless one leaves some for the next. Loops inside it share its half."""
        outer = self._floor
        if outer == self._reserve:
            self._floor = max(self._reserve + 1, self.steps // 2)
        try:
            yield
        finally:
            self._floor = outer

    def may_repeat(self) -> bool:
        """Loops and calls stop early, which leaves steps for the plain statements after them."""
        if self.steps > self._floor and not self.is_late():
            return True
        self.fell_short = True
        return False

    def take_steps(self, count: int) -> None:
        if count > max(self.steps, 0):
            self.fell_short = True
            raise OverBudgetError
        self.steps -= count

    def check_size(self, length: int, *, is_decoded: bool = False) -> None:
        """Before a string or an array of this length is made. A text made of texts counts as decoded."""
        if length > self.longest_value:
            self.exceeded |= is_decoded
            self.fell_short = True
            raise OverBudgetError

    def sized(self, value: Value) -> Value:
        """Spend on a value that has been made."""
        if isinstance(value, str | list | bytearray | dict) and len(value) > _BYTES_PER_STEP // 8:
            self.check_size(len(value))
            self.take_steps(sys.getsizeof(value) // _BYTES_PER_STEP)
        return value
