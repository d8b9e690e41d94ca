"""The script's own regular expressions, which must not be able to make the reader slow."""

import math
import re
import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import regex

from whyflag.text.allowance import Allowance
from whyflag.text.powershell.evaluator.values import CannotEvaluateError

_LONGEST_PATTERN = 500
_MOST_REPEATS = 2000  # the product of all counts, since compiling writes them out
_SECONDS = 0.05
_SECONDS_PER_CHARACTER = 2e-6
_CHARACTERS_PER_STEP = 16
_STEPS_PER_SECOND = 400_000
_COUNT = re.compile(r"\{([0-9]++)")
# Recursion, fuzzy matching, and the subtraction of classes, which the two libraries read differently.
_NOT_DOT_NET = re.compile(r"\(\?[R0-9&+|]|\(\?P|\(\*|\{[^}]*[eids]\s*[<}]|-\[.*\]\]")
_SUBSTITUTION = re.compile(r"(\$(?:[$&_`']|[0-9]{1,2}|\{\w++\}))")


class Pattern:
    def __init__(
        self, pattern: str, allowance: Allowance, ignore_case: bool, right_to_left: bool = False
    ) -> None:
        counts = _COUNT.findall(pattern[: _LONGEST_PATTERN + 1])
        is_costly = (
            len(pattern) > _LONGEST_PATTERN or math.prod(max(1, int(each)) for each in counts) > _MOST_REPEATS
        )
        if is_costly or _NOT_DOT_NET.search(pattern):
            raise CannotEvaluateError
        allowance.take_steps(20 + 10 * len(pattern))
        self._compiled, self._allowance = _compile(pattern, ignore_case, right_to_left), allowance

    def matches(self, text: str) -> list[Any]:
        allowance = self._allowance
        allowance.take_steps(len(text) // _CHARACTERS_PER_STEP)
        found, started = [], time.monotonic()
        try:
            for match in self._compiled.finditer(text, timeout=_SECONDS + _SECONDS_PER_CHARACTER * len(text)):
                allowance.take_steps(1)
                found.append(match)
        except (TimeoutError, MemoryError):
            allowance.steps = 0  # so that it is not tried again and again
            allowance.take_steps(1)
        if (seconds := time.monotonic() - started) > _SECONDS / 10 + _SECONDS_PER_CHARACTER * len(text):
            allowance.take_steps(int(seconds * _STEPS_PER_SECOND))
        return found

    def split(self, text: str, most: int = 0) -> list[str]:
        pieces, position = [], 0
        for match in self.matches(text)[: most - 1 if most > 0 else None]:
            pieces += [text[position : match.start()], *(each for each in match.groups() if each is not None)]
            position = match.end()
        return [*pieces, text[position:]]

    def replace(self, text: str, replacement: str | Callable[[Any], str]) -> str:
        substitute = _substitution(replacement) if isinstance(replacement, str) else replacement
        pieces, position, size = [], 0, len(text)
        for match in sorted(self.matches(text), key=lambda each: each.start()):
            pieces += [text[position : match.start()], substitute(match)]
            position, size = match.end(), size + len(pieces[-1])
            self._allowance.check_size(size, is_decoded=True)
        return "".join([*pieces, text[position:]])


@lru_cache(maxsize=200)
def _compile(pattern: str, ignore_case: bool, right_to_left: bool) -> Any:
    try:
        return regex.compile(
            pattern, regex.IGNORECASE * ignore_case | regex.REVERSE * right_to_left, cache_pattern=False
        )
    except (regex.error, RecursionError):
        raise CannotEvaluateError from None


def _substitution(replacement: str) -> Callable[[Any], str]:
    pieces = _SUBSTITUTION.split(replacement)
    if len(pieces) > 41:
        raise CannotEvaluateError

    def group(match: Any, written: str) -> str:
        name = written[1:].strip("{}").replace("&", "0")
        if name == "$":
            return "$"
        if name in ("_", "`", "'"):
            return str(
                match.string[match.end() if name == "'" else 0 : match.start() if name == "`" else None]
            )
        try:
            return match[int(name) if name.isdigit() else name] or ""
        except IndexError:
            return written

    if len(pieces) == 1:
        return lambda _: replacement
    return lambda match: "".join(group(match, each) if n % 2 else each for n, each in enumerate(pieces))
