"""Tells whether a script is a known one with small changes, such as a new date, id, comment or message."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Self

from whyflag.text.actions import Action
from whyflag.text.document import Document

_WORD = re.compile(r"\w++")
_DIGITS = re.compile(r"\d++")
_NUMBER = re.compile(r"\b\d++\b")
_DATE_OR_ID = re.compile(
    r"(?<![\w.])[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
    r"|(?<![\d.])20\d\d([-/]?)(?:0[1-9]|1[0-2])\1[0-3]\d(?:[t _]\d\d:?\d\d(?::?\d\d)?)?(?!\d)"
)
_ADDRESS = re.compile(r"://|\\\\")
_REST_OF_LINE = re.compile(r"[^\r\n]{0,1000}")
_TEST = re.compile(
    r"(?<![\w-])-(?:[ci]?(?:eq|ne|[gl][te]|(?:not)?(?:like|match|contains|in))|is(?:not)?|not|and|x?or)(?![\w-])"
    r"|!(?= *[$(\[])"
)
_RUN = 3  # words
_LEAST_SHARED = 0.8  # of the runs that either has


@dataclass(frozen=True)
class Original:
    length: int
    runs: frozenset[tuple[str, ...]]
    deeds: Counter[Hashable]
    filters: Counter[str]

    @classmethod
    def of(cls, document: Document) -> Self:
        return cls(len(document.text), _runs(document), Counter(_deeds(document)), _filters(document))

    def is_as_long_as(self, document: Document) -> bool:
        return self.length / 3 <= len(document.text) <= 3 * self.length

    def is_copied_by(self, document: Document) -> bool:
        """One added line barely changes a long script's words, so a copy may also do nothing new."""
        if not self.is_as_long_as(document):
            return False
        runs = _runs(document)
        return (
            len(runs & self.runs) >= _LEAST_SHARED * len(runs | self.runs)
            and Counter(_deeds(document)) <= self.deeds
            and _filters(document) == self.filters
        )


def _runs(document: Document) -> frozenset[tuple[str, ...]]:
    text = " ".join(code.text for code in document.code.values()).lower()
    words = ["0" if _DIGITS.search(each) else each for each in _WORD.findall(text)]
    return frozenset(tuple(words[start : start + _RUN]) for start in range(max(1, len(words) - _RUN + 1)))


def _deeds(document: Document) -> Iterator[Hashable]:
    """Its commands with their values, its strings, its addresses and its behaviours."""
    for action in document.actions:
        if not action.is_passive:
            values = () if action.name == "start-sleep" else tuple(map(_undated, action.arguments))
            how = (action.program, action.is_reached, action.handed_to)
            yield action.kind, action.name, values, how
    # A string can reach a command as a part of a value that is not known.
    yield from (("string", _NUMBER.sub("0", _undated(each))) for each in _strings_not_printed(document))
    yield from {(each.kind, each.value) for each in document.indicators}
    others = [each for each in document.other_indicators if each.kind not in ("path", "registry-key")]
    yield from {(each.kind, each.value) for each in others}
    yield from (("behaviour", each.id) for each in document.behaviours)
    yield from {("downloaded", each.code) for each in document.downloaded}
    if document.unread:  # its actions are not all known, so only the same code is a copy
        yield from (("unread", tuple(each.text.split())) for each in document.code.values())
        yield from (("unread", each.text) for each in document.layers)
        yield "unread", bool(document.code) or document.text


def _strings_not_printed(document: Document) -> Iterator[str]:
    printed = {layer: bytearray(len(code.text)) for layer, code in document.code.items()}
    for action in document.actions:
        if action.layer in printed and _only_prints(action, document):
            printed[action.layer][action.start : action.end] = b"\1" * (action.end - action.start)
    for layer, code in document.code.items():
        for _, start, end in code.strings:
            if "$(" in code.text[start:end] or not printed[layer][start]:
                yield code.text[start:end].strip("'\"")


def _only_prints(action: Action, document: Document) -> bool:
    if not (action.is_passive and action.name.startswith("write-")) or action.origins:
        return False
    line = _REST_OF_LINE.match(document.code[action.layer].text, action.start)
    return action.name != "write-output" or not (line and re.search("[|>]", line[0]))


def _filters(document: Document) -> Counter[str]:
    """A filter or a condition's operator does nothing itself, but chooses what is done, and to what."""
    tests = Counter(each for code in document.code.values() for each in _TEST.findall(code.text.lower()))
    return tests + Counter(
        "".join(_undated(document.text_of(each.layer)[each.start : each.end]).split())
        for each in document.actions
        if each.name == "where-object"
    )


def _undated(value: str) -> str:
    """In an address, a date or an id tells one file from another, and so can letter case."""
    return value if _ADDRESS.search(value) else _DATE_OR_ID.sub("0", value.lower())
