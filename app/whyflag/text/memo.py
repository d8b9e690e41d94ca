"""Remembers what a function gives for short texts, since the same names and strings come again and again."""

from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")

_LONGEST = 300
_MOST = 4096


class _Results(dict[str, Result]):
    def __init__(self, function: Callable[[str], Result]) -> None:
        self._function = function

    def __missing__(self, text: str) -> Result:
        result = self._function(text)
        if len(text) <= _LONGEST:
            if len(self) >= _MOST:
                self.clear()
            self[text] = result
        return result


def remembered(function: Callable[[str], Result]) -> Callable[[str], Result]:
    """Unlike `lru_cache`, it keeps no long text alive. The result must depend on the text alone."""
    return _Results(function).__getitem__
