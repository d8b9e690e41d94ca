"""PowerShell's values. A string, number, array, byte array or hashtable is the Python one."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from os.path import commonprefix
from typing import Any

from whyflag.text.actions import UNKNOWN_IN_CODE

Value = Any

HOLE = "\ue000"  # stands for the unknown part of a text
ANYTHING = (HOLE,)
PLACEHOLDER = UNKNOWN_IN_CODE  # the same, in code that is parsed
UNKNOWN_ROOT = re.compile(rf"{HOLE}(?<![\\\w]{HOLE})(?=\\)")  # the unknown start of a path
_FEW = 50  # the items of an array that are looked at for unknown ones
_MOST_TEXTS = 8
_MOST_ORIGINS = 64
_LONGEST_PARTIAL_TEXT = 20_000


class CannotEvaluateError(Exception):
    """PowerShell would fail here, or do what is not modelled. The value is then unknown."""


# Operations are written for the operands that make sense, and any others raise one of these.
FAILURES = (CannotEvaluateError, ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


class Char(str):
    __slots__ = ()


@dataclass(slots=True, eq=False, repr=False)
class Unknown:
    """`texts` are all that it can be as a string, with a HOLE for each part that could be anything."""

    texts: tuple[str, ...] = ANYTHING
    is_obscure: bool = False  # it went through decoding that could not be followed, unlike a plain input
    origins: frozenset[str] = frozenset()  # the commands and methods whose results went into it
    actions: tuple[int, ...] = ()  # the last of those, by their number
    carried: tuple[Value, ...] = ()  # the known values that it may still hold, at any depth
    held: tuple[str, ...] = ()  # as an object: the words that it has been given
    label: str = ""  # the variable that holds it, or its first part
    is_unset: bool = False  # nothing gave that variable a value
    is_array: bool = False  # so `+` adds an item to it, and joins no text

    def with_texts(self, *texts: str) -> "Unknown":
        return Unknown(texts, self.is_obscure, self.origins, self.actions, self.carried, label=self.label)

    def named(self, label: str) -> "Unknown":
        parts = self.texts, self.is_obscure, self.origins, self.actions, self.carried, self.held
        return Unknown(*parts, label, is_array=self.is_array)


UNKNOWN, OBSCURE = Unknown(), Unknown(is_obscure=True)
CUT = Unknown(is_obscure=True, origins=frozenset(["<limit>"]))  # a limit stopped it from being worked out


@dataclass(frozen=True, slots=True)
class Type:
    name: str


_HOLD_NO_TEXT = {type(None), int, bool, float, Char, Type}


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
    carried, unknowns = [], []
    for operand in operands:
        if (kind := type(operand)) is Unknown:
            unknowns.append(operand)
            if operand.carried or operand.texts != ANYTHING:
                carried.append(operand)
        elif kind not in _HOLD_NO_TEXT:
            carried.append(operand)
            if kind is list:
                unknowns += [each for each in operand[:_FEW] if type(each) is Unknown]
    origins = frozenset([origin]) if origin else UNKNOWN.origins
    actions: tuple[int, ...] = ()
    for each in unknowns:
        is_obscure |= each.is_obscure
        if not origins:
            origins, actions = each.origins, each.actions
        elif each.origins and len(origins) < _MOST_ORIGINS:
            origins = origins | each.origins
            if each.actions != actions:
                actions = tuple(dict.fromkeys(actions + each.actions))[-_MOST_ORIGINS:]
    if origins or carried:
        return Unknown(ANYTHING, is_obscure, origins, actions, tuple(carried))
    return OBSCURE if is_obscure else UNKNOWN


def is_unset(value: Value) -> bool:
    return type(value) is Unknown and value.is_unset


def few_items(value: Value) -> list[Value]:
    return value[:_FEW] if type(value) is list else [value]


def either(values: list[Value]) -> Value:
    """What a variable holds when any one of these may have been assigned."""
    if all(each is values[0] or (type(each) in (str, int) and each == values[0]) for each in values):
        return values[0]
    every = list(dict.fromkeys(text for each in values for text in _possible_texts(each)))
    texts = _fewer(every)
    merged = _with_texts(texts, values, texts == every)
    merged.is_array = all(map(is_array, values))
    return merged


def is_array(value: Value) -> bool:
    return type(value) is list or (type(value) is Unknown and value.is_array)


def single(value: Value) -> Value:
    """An unknown array as one of its items, or as a text."""
    return replace(value, is_array=False) if type(value) is Unknown and value.is_array else value


def grown_array(left: Value, right: Value) -> Unknown:
    """The sum of an array and more items, where some are unknown. Its texts are those of any one item."""
    texts = _fewer([*_possible_texts(left), *_possible_texts(right)])
    grown = unknown_from([left, right]).with_texts(*texts)
    grown.is_array = True
    return grown


def partly_known(parts: list[str | Unknown]) -> Unknown:
    """The parts joined, where some are unknown."""
    texts, is_whole = [""], True
    for part in parts:
        every = [first + second for first, second in product(texts, _possible_texts(part))]
        texts = _fewer(every)
        is_whole &= len(texts) == len(set(every)) and texts[0] == every[0]
    joined = _with_texts(texts, parts, is_whole)
    joined.label = next((each.label if type(each) is Unknown else "" for each in parts if each != ""), "")
    return joined


def _possible_texts(value: Value) -> tuple[str, ...]:
    if value is None:
        return ("",)
    return value.texts if type(value) is Unknown else (value,) if isinstance(value, str) else (HOLE,)


def _with_texts(texts: list[str], parts: Sequence[Value], is_whole: bool) -> Unknown:
    result = unknown_from(parts).with_texts(*texts)
    if is_whole:  # the texts stand for the known parts
        result.carried = tuple(
            Unknown(carried=each.carried) if type(each) is Unknown else each
            for each in result.carried
            if (each.carried if type(each) is Unknown else type(each) is not str)
        )
    return result


def _fewer(texts: list[str]) -> list[str]:
    texts = list(dict.fromkeys(texts)) if len(texts) > 1 else texts
    if sum(map(len, texts)) > _LONGEST_PARTIAL_TEXT:
        return [HOLE]
    return texts if len(texts) <= _MOST_TEXTS else [commonprefix(texts) + HOLE]  # noqa: RUF071
