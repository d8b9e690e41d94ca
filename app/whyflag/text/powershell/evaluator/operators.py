"""The operators, on known values."""

import math
import operator
import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from whyflag.text.allowance import Allowance
from whyflag.text.powershell.evaluator.conversions import (
    cast,
    is_true,
    items_of,
    to_integer,
    to_number,
    to_text,
)
from whyflag.text.powershell.evaluator.patterns import Pattern
from whyflag.text.powershell.evaluator.values import CannotEvaluateError, Char, Type, Unknown, Value

_BITWISE = {"-band": operator.and_, "-bor": operator.or_, "-bxor": operator.xor}
_LOGICAL = {"-and": operator.and_, "-or": operator.or_, "-xor": operator.xor}
_COMPARISONS = {f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([0-9]{1,6}) *(?:, *(-?[0-9]{1,3}))? *(?::([^{}]{0,20}))?\}")
_LARGEST = 2**64  # beyond it PowerShell goes over to floating point
_LONGEST_WILDCARD = 100


def binary(name: str, left: Value, right: Value, allowance: Allowance) -> Value:
    if name == "+":
        return _add(left, right, allowance)
    if name in _BITWISE:
        return _BITWISE[name](to_integer(left), to_integer(right))
    if name in _ARITHMETIC:
        if name == "*" and isinstance(left, str | list | bytearray) and type(left) is not Char:
            allowance.check_size(len(left) * to_integer(right))
            return left * to_integer(right)
        return _bounded(_ARITHMETIC[name](to_number(left), to_number(right)))
    if name in _LOGICAL:
        return _LOGICAL[name](is_true(left), is_true(right))
    match name:
        case "..":
            return _range(left, right, allowance)
        case "-f":
            return format_text(to_text(left), list(items_of(right)), allowance)
        case "-join":
            return join(to_text(right), left, allowance)
        case "-as":
            return cast(right.name if isinstance(right, Type) else cast("type", right).name, left)
        case "-shl":  # on 32 bits, as for [int]
            return ((to_integer(left) << (to_integer(right) & 31)) + 2**31) % 2**32 - 2**31
        case "-shr":
            return to_integer(left) >> (to_integer(right) & 31)
    ignore_case = not name.startswith("-c") or name == "-contains"
    if name[1] in "ci" and name not in ("-contains", "-in", "-is", "-isnot"):
        name = "-" + name[2:]
    return _on_each(name, left, right, ignore_case, allowance)


def unary(name: str, value: Value, allowance: Allowance) -> Value:
    match name:
        case "-":
            return -to_number(value)
        case "+":
            return to_number(value)
        case "!" | "-not":
            return not is_true(value)
        case "-bnot":
            return ~to_integer(value)
        case "-join":
            return join("", value, allowance)
    return [word for each in items_of(value) for word in to_text(each).split()]


def join(separator: str, value: Value, allowance: Allowance) -> str:
    texts = [to_text(each, None) for each in items_of(value)]
    allowance.take_steps(len(texts) // 8)
    allowance.check_size(sum(map(len, texts)) + len(separator) * len(texts), is_decoded=True)
    return separator.join(texts)


def format_text(template: str, arguments: list[Value], allowance: Allowance) -> str:
    size = len(template)

    def fill(placeholder: re.Match[str]) -> str:
        nonlocal size
        if placeholder[1] is None:
            return placeholder[0][0]
        text, width = (
            formatted(arguments[int(placeholder[1])], placeholder[3] or ""),
            int(placeholder[2] or 0),
        )
        allowance.check_size(size := size + len(text) + abs(width), is_decoded=True)
        return text.rjust(width).ljust(-width)

    allowance.take_steps(template.count("{"))
    return _PLACEHOLDER.sub(fill, template)


def formatted(value: Value, form: str) -> str:
    if not form or isinstance(value, str):
        return to_text(value, None)
    if type(value) is int and value >= 0 and (found := re.fullmatch(r"([xXdD])([0-9]{0,2})", form)):
        return format(value, f"0{found[2] or 1}{found[1].replace('D', 'd')}")
    raise CannotEvaluateError


def first_match(
    text: Value, pattern: Value, ignore_case: bool, allowance: Allowance
) -> dict[str, str] | None:
    """What `-match` puts in $Matches."""
    for found in Pattern(to_text(pattern), allowance, ignore_case).matches(to_text(text)):
        groups = dict(enumerate([found[0], *found.groups()])) | found.groupdict()
        return {str(name).lower(): each for name, each in groups.items() if each is not None}
    return None


def like(text: str, wildcard: str) -> bool:
    if len(wildcard) > _LONGEST_WILDCARD or len(text) > 10 * _LONGEST_WILDCARD:
        raise CannotEvaluateError
    return fnmatchcase(text, wildcard)


def _add(left: Value, right: Value, allowance: Allowance) -> Value:
    if isinstance(left, str):
        text = right if isinstance(right, str) else join(" ", right, allowance)
        allowance.check_size(len(left) + len(text), is_decoded=True)
        return str.__add__(left, text)
    if isinstance(left, list | bytearray):
        allowance.check_size(len(left) + len(items_of(right)))
        return [*left, *items_of(right)]
    if isinstance(left, dict):
        return allowance.sized(left | right)
    return right if left is None else _bounded(to_number(left) + to_number(right))


def _divide(left: float, right: float) -> float:
    return left // right if type(left) is type(right) is int and left % right == 0 else left / right


def _remainder(left: float, right: float) -> float:
    """It has the sign of `left`, unlike Python's."""
    if type(left) is type(right) is int:
        return abs(left) % abs(right) * (-1 if left < 0 else 1)
    return math.fmod(left, right)


_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": _remainder,
}


def _bounded(number: float) -> float:
    return number if -_LARGEST < number < _LARGEST else float(number)


def _range(left: Value, right: Value, allowance: Allowance) -> list[Value]:
    if all(isinstance(each, str) and len(each) == 1 and not each.isdigit() for each in (left, right)):
        return [Char(chr(code)) for code in _range(ord(left), ord(right), allowance)]
    first, last = to_integer(left), to_integer(right)
    allowance.check_size(abs(last - first))
    allowance.take_steps(abs(last - first) // 8)
    return list(range(first, last + 1) if first <= last else range(first, last - 1, -1))


def _on_each(name: str, left: Value, right: Value, ignore_case: bool, allowance: Allowance) -> Value:
    """The operators that take each item of an array on their left."""
    is_array = isinstance(left, list | bytearray)
    allowance.take_steps(len(left) if is_array else 0)
    if name in ("-replace", "-split"):
        written, *more = items_of(right)
        is_plain = name == "-split" and len(more) > 1 and "simplematch" in to_text(more[1]).lower()
        pattern = Pattern(
            re.escape(to_text(written)) if is_plain else to_text(written), allowance, ignore_case
        )
        texts = [to_text(each) for each in items_of(left)]
        if name == "-split":
            return [
                piece for text in texts for piece in pattern.split(text, to_integer(more[0]) if more else 0)
            ]
        replaced = [
            allowance.sized(pattern.replace(text, to_text(more[0]) if more else "")) for text in texts
        ]
        return replaced if is_array else replaced[0]
    if name in ("-contains", "-notcontains", "-in", "-notin"):
        items, wanted = (left, right) if name.endswith("contains") else (right, left)
        allowance.take_steps(len(items_of(items)))
        return any(_compare("-eq", each, wanted, ignore_case) for each in items_of(items)) != ("not" in name)

    def holds(item: Value) -> bool:
        if name in ("-match", "-notmatch"):
            return bool(Pattern(to_text(right), allowance, ignore_case).matches(to_text(item))) != (
                "not" in name
            )
        if name in ("-like", "-notlike"):
            allowance.take_steps(50)
            fold = str.lower if ignore_case else str
            return like(fold(to_text(item)), fold(to_text(right))) != ("not" in name)
        return _compare(name, item, right, ignore_case)

    return [each for each in left if holds(each)] if is_array else holds(left)


def _compare(name: str, left: Value, right: Value, ignore_case: bool) -> bool:
    if type(left) is Unknown or type(right) is Unknown:
        raise CannotEvaluateError
    if (left is None or right is None) and name in ("-eq", "-ne"):
        left, right = left is None, right is None
    elif isinstance(left, bool):
        right = is_true(right)
    elif isinstance(left, str) and (type(left) is not Char or isinstance(right, str)):
        left, right = (left.lower(), to_text(right).lower()) if ignore_case else (left, to_text(right))
    else:
        left, right = to_number(left), to_number(right)
    return bool(_COMPARISONS[name](left, right))
