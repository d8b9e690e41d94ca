"""PowerShell's values. A string, number, array, byte array or hashtable is the Python one."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from os.path import commonprefix
from typing import Any

Value = Any

HOLE = "\ue000"  # stands for the unknown part of a text
PLACEHOLDER = "$unknown_part"  # the same, in code that is parsed
_FEW = 50  # the items of an array that are looked at for unknown ones
_MOST_TEXTS = 8
_MOST_ORIGINS = 24
_LONGEST_PARTIAL_TEXT = 20_000


class CannotEvaluateError(Exception):
    """PowerShell would fail here, or do what is not modelled. The value is then unknown."""


# Operations are written for the operands that make sense, and any others raise one of these.
FAILURES = (CannotEvaluateError, ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


class Char(str):
    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Unknown:
    """`texts` are all that it can be as a string, with a HOLE for each part that could be anything."""

    texts: tuple[str, ...] = (HOLE,)
    is_obscure: bool = False  # it went through decoding that could not be followed, unlike a plain input
    origins: frozenset[str] = frozenset()  # the commands and methods whose results went into it

    def with_texts(self, *texts: str) -> "Unknown":
        return Unknown(texts, self.is_obscure, self.origins)


UNKNOWN, OBSCURE = Unknown(), Unknown(is_obscure=True)


@dataclass(frozen=True, slots=True)
class Type:
    name: str


class Object:
    """A .NET object that is modelled. Its methods are the Python ones that start with `call_`."""

    type_name = ""

    def get(self, name: str) -> Value:
        raise CannotEvaluateError

    def set(self, name: str, value: Value) -> None:
        raise CannotEvaluateError

    def text(self) -> str:
        raise CannotEvaluateError


def unknown_from(operands: Iterable[Value], is_obscure: bool = False, origin: str = "") -> Unknown:
    origins = frozenset([origin]) if origin else UNKNOWN.origins
    for operand in operands:
        for each in operand[:_FEW] if type(operand) is list else (operand,):
            if type(each) is Unknown:
                is_obscure |= each.is_obscure
                if each.origins and len(origins) < _MOST_ORIGINS:
                    origins = origins | each.origins if origins else each.origins
    if origins:
        return Unknown((HOLE,), is_obscure, origins)
    return OBSCURE if is_obscure else UNKNOWN


def few_items(value: Value) -> list[Value]:
    return value[:_FEW] if type(value) is list else [value]


def either(values: list[Value]) -> Value:
    """What a variable holds when any one of these may have been assigned."""
    if all(each is values[0] or (type(each) in (str, int) and each == values[0]) for each in values):
        return values[0]
    texts = [text for each in values for text in _possible_texts(each)]
    return _with_texts(texts, unknown_from(values))


def partly_known(parts: list[str | Unknown]) -> Unknown:
    """The parts joined, where some are unknown."""
    texts = [""]
    for part in parts:
        texts = _fewer([first + second for first, second in product(texts, _possible_texts(part))])
    return _with_texts(texts, unknown_from(parts))


def _possible_texts(value: Value) -> tuple[str, ...]:
    if value is None:
        return ("",)
    return value.texts if type(value) is Unknown else (value,) if isinstance(value, str) else (HOLE,)


def _with_texts(texts: list[str], origin: Unknown) -> Unknown:
    return origin.with_texts(*_fewer(texts))


def _fewer(texts: list[str]) -> list[str]:
    texts = list(dict.fromkeys(texts))
    if sum(map(len, texts)) > _LONGEST_PARTIAL_TEXT:
        return [HOLE]
    return texts if len(texts) <= _MOST_TEXTS else [commonprefix(texts) + HOLE]  # noqa: RUF071
