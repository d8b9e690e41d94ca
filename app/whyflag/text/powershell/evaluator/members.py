"""The properties, methods and items of strings, numbers and arrays."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partialmethod
from typing import Any

from whyflag.text.allowance import Allowance
from whyflag.text.powershell.evaluator.conversions import items_of, to_characters, to_integer, to_text
from whyflag.text.powershell.evaluator.operators import formatted
from whyflag.text.powershell.evaluator.patterns import Pattern
from whyflag.text.powershell.evaluator.values import CannotEvaluateError, Char, Object, Value

_SIGNATURES = {"insert": "string Insert(int startIndex, string value)"}  # scripts take letters from it
_NORMAL_FORMS: dict[str, Any] = {"formc": "NFC", "formd": "NFD", "formkc": "NFKC", "formkd": "NFKD"}
_REMOVE_EMPTY = ("removeemptyentries", "1")


@dataclass
class StringBuilder(Object):
    allowance: Allowance
    pieces: list[str] = field(default_factory=list)
    size: int = 0
    type_name = "text.stringbuilder"

    def text(self) -> str:
        return "".join(self.pieces)

    def call_append(self, value: Value) -> "StringBuilder":
        self.pieces.append(to_text(value, ""))
        self.size += len(self.pieces[-1])
        self.allowance.check_size(self.size)
        return self

    def get(self, name: str) -> Value:
        return {"length": len(self.text())}[name]

    def _change(self, method: str, *arguments: Value) -> "StringBuilder":
        text = self.allowance.sized(call_method(self.text(), method, list(arguments), self.allowance))
        self.pieces, self.size = [text], len(text)
        return self

    call_replace, call_insert = partialmethod(_change, "replace"), partialmethod(_change, "insert")
    call_remove = partialmethod(_change, "remove")

    def call_appendline(self, value: Value = "") -> "StringBuilder":
        return self.call_append(value).call_append("\r\n")


@dataclass
class Match(Object):
    found: Any
    group: int | str = 0
    type_name = "text.regularexpressions.match"

    def text(self) -> str:
        return self.found[self.group] or ""

    def get(self, name: str) -> Value:
        if name == "groups":
            return [Match(self.found, number) for number in range(len(self.found.groups()) + 1)]
        return {
            "value": self.text(),
            "length": len(self.text()),
            "index": self.found.start(),
            "success": True,
        }[name]


@dataclass
class Regex(Object):
    pattern: Pattern
    type_name = "regex"

    def call_matches(self, text: Value) -> list[Match]:
        return list(map(Match, self.pattern.matches(to_text(text))))

    def call_match(self, text: Value) -> Match:
        return self.call_matches(text)[0]

    def call_ismatch(self, text: Value) -> bool:
        return bool(self.call_matches(text))

    def call_split(self, text: Value) -> list[str]:
        return self.pattern.split(to_text(text))

    def call_replace(self, text: Value, replacement: Value) -> str:
        if callable(replacement):
            return self.pattern.replace(to_text(text), lambda found: to_text(replacement(Match(found))))
        return self.pattern.replace(to_text(text), to_text(replacement))


def item(target: Value, index: Value, allowance: Allowance) -> Value:
    if type(index) is list:
        allowance.take_steps(len(index) // 4)
        if isinstance(target, dict):
            return [target.get(key_of(each)) for each in index]
        # Out of range gives nothing.
        items = target if isinstance(target, str) else items_of(target)
        found = [items[each] for each in map(to_integer, index) if -len(items) <= each < len(items)]
        return list(map(Char, found)) if isinstance(target, str) else found
    if isinstance(target, dict):
        return target.get(key_of(index))
    if not isinstance(target, str | list | bytearray):
        raise CannotEvaluateError
    if not -len(target) <= (position := to_integer(index)) < len(target):
        return None
    return Char(target[position]) if isinstance(target, str) else target[position]


def key_of(value: Value) -> str:
    return to_text(value, None).lower()


def get_property(target: Value, name: str, allowance: Allowance) -> Value:
    if isinstance(target, Object):
        return target.get(name)
    if isinstance(target, dict):
        return (
            target[name]
            if name in target
            else {"count": len(target), "keys": list(target), "values": list(target.values())}[name]
        )
    if name in ("length", "count"):
        is_counted = isinstance(target, list | bytearray) or (isinstance(target, str) and name == "length")
        return len(target) if is_counted else int(target is not None)
    if isinstance(target, list):
        allowance.take_steps(len(target))
        return [get_property(each, name, allowance) for each in target if not isinstance(each, list)]
    if isinstance(target, str):
        return _SIGNATURES[name]
    raise CannotEvaluateError


def call_method(target: Value, name: str, arguments: list[Value], allowance: Allowance) -> Value:
    if name == "tostring" and not isinstance(target, list):
        return formatted(target, to_text(arguments[0]) if arguments else "")
    if isinstance(target, Object):
        return getattr(target, f"call_{name}")(*arguments)
    if isinstance(target, str):
        allowance.take_steps(
            len(target) // (8 if name in ("split", "tochararray", "getenumerator") else 2000)
        )
        if name in ("replace", "padleft", "padright"):
            growth = (
                target.count(to_text(arguments[0])) * len(to_text(arguments[1])) if name == "replace" else 0
            )
            allowance.check_size(
                len(target) + growth if name == "replace" else to_integer(arguments[0]),
                is_decoded=name == "replace",
            )
        return STRING_METHODS[name](str.__str__(target), *arguments)
    if isinstance(target, dict):
        return _TABLE_METHODS[name](target, key_of(arguments[0]), *arguments[1:])
    if not isinstance(target, list | bytearray) or not (target or name in _ARRAY_METHODS):
        raise CannotEvaluateError
    if name in _ARRAY_METHODS:
        allowance.take_steps(0 if name == "add" else len(target) // 16)
        allowance.check_size(len(target) + sum(len(items_of(each)) for each in arguments))
        return _ARRAY_METHODS[name](target, *arguments)
    allowance.take_steps(len(target))
    results = [
        allowance.sized(call_method(each, name, arguments, allowance))
        for each in target
        if type(each) is not list
    ]
    return [each for result in results for each in items_of(result)]


def _substring(text: str, start: Value, count: Value = None) -> str:
    first = to_integer(start)
    last = len(text) if count is None else first + to_integer(count)
    if not 0 <= first <= last <= len(text):
        raise CannotEvaluateError
    return text[first:last]


def _remove(text: str, start: Value, count: Value = None) -> str:
    first = to_integer(start)
    return text[:first] + text[first + len(_substring(text, start, count)) :]


def _replace(text: str, old: Value, new: Value) -> str:
    if not to_text(old):
        raise CannotEvaluateError
    return text.replace(to_text(old), to_text(new))


def _split(text: str, *arguments: Value) -> list[str]:
    """Windows PowerShell splits at each character of a string, and pwsh at the whole, if it is there."""
    if len(arguments) == 2 and type(arguments[1]) is int and arguments[1] > 1:
        return text.split(to_text(arguments[0]), arguments[1] - 1)
    given = [
        each for each in arguments if to_text(each).lower() not in (*_REMOVE_EMPTY, "none", "0")
    ] or arguments[:1]
    separators = [to_text(each) for argument in given for each in items_of(argument)]
    if len(separators) == 1 and (len(separators[0]) < 2 or separators[0] not in text):
        separators = list(separators[0])
    pattern = "|".join(map(re.escape, filter(None, separators[:100]))) or r"\s"
    pieces = re.split(pattern, text)
    removes_empty = len(arguments) > len(given) and to_text(arguments[-1]).lower() in _REMOVE_EMPTY
    return list(filter(None, pieces)) if removes_empty else pieces


def _characters(arguments: tuple[Value, ...]) -> str | None:
    return "".join(to_text(each, "") for each in arguments)[:100] or None


STRING_METHODS: dict[str, Callable[..., Value]] = {
    "replace": _replace,
    "split": _split,
    "substring": _substring,
    "remove": _remove,
    "insert": lambda text, at, new: _substring(text, 0, at) + to_text(new) + _substring(text, at),
    "trim": lambda text, *cut: text.strip(_characters(cut)),
    "trimstart": lambda text, *cut: text.lstrip(_characters(cut)),
    "trimend": lambda text, *cut: text.rstrip(_characters(cut)),
    "tolower": str.lower,
    "tolowerinvariant": str.lower,
    "toupper": str.upper,
    "toupperinvariant": str.upper,
    "tochararray": to_characters,
    "getenumerator": to_characters,
    "chars": lambda text, at: Char(_substring(text, at, 1)),
    "indexof": lambda text, part, start=0: text.find(to_text(part), to_integer(start)),
    "lastindexof": lambda text, part: text.rfind(to_text(part)),
    "contains": lambda text, part: to_text(part) in text,
    "startswith": lambda text, part: text.startswith(to_text(part)),
    "endswith": lambda text, part: text.endswith(to_text(part)),
    "equals": lambda text, other: text == other,
    "padleft": lambda text, width, fill=" ": text.rjust(to_integer(width), fill),
    "padright": lambda text, width, fill=" ": text.ljust(to_integer(width), fill),
    "normalize": lambda text, form="formc": unicodedata.normalize(_NORMAL_FORMS[to_text(form).lower()], text),
    "clone": lambda text: text,
}
_TABLE_METHODS: dict[str, Callable[..., Value]] = {
    "add": dict.__setitem__,
    "set_item": dict.__setitem__,
    "get_item": dict.get,
    "item": dict.get,
    "containskey": dict.__contains__,
    "contains": dict.__contains__,
}
_ARRAY_METHODS: dict[str, Callable[..., Value]] = {
    "add": lambda items, new: items.append(new),
    "addrange": lambda items, new: items.extend(items_of(new)),
    "toarray": lambda items: items[:],
    "clone": lambda items: items[:],
    "insert": lambda items, at, new: items.insert(to_integer(at), new),
    "removeat": lambda items, at: items.__delitem__(to_integer(at)),
    "clear": lambda items: items.clear(),
    "enqueue": lambda items, new: items.append(new),
    "dequeue": lambda items: items.pop(0),
    "push": lambda items, new: items.insert(0, new),
    "pop": lambda items: items.pop(0),
    "reverse": lambda items: items.reverse(),
    "getupperbound": lambda items, _: len(items) - 1,
    "indexof": lambda items, wanted: next(
        (place for place, each in enumerate(items) if isinstance(each, str | int) and each == wanted), -1
    ),
}
