"""Follows what becomes of each known text. One that is not shown to be harmless may run."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from whyflag.text.powershell.evaluator.members import StringBuilder
from whyflag.text.powershell.evaluator.values import ANYTHING, Unknown, Value
from whyflag.text.powershell.loose_text import command_lines_in, commands_in_other_text, is_phrase, is_program
from whyflag.text.powershell.payloads import as_text
from whyflag.text.powershell.source import Site

KEPT = "is kept, and put to no harmless use"

_MANY = 100  # items of an array that is looked through only once
_MOST_HELD = 40
_MOST_CARRIED = 500


class Loose(NamedTuple):
    """Text that may run."""

    text: str
    site: Site
    handed_to: str


class Uses:
    def __init__(self) -> None:
        self._waiting: dict[str, Site] = {}  # for any use
        self._written_at: dict[str, Site] = {}
        self._tables: list[tuple[list[str], Site]] = []
        self._handed: dict[str, Loose] = {}
        # By id. They are kept, so that no id is used again.
        self._seen_settled: dict[int, tuple[Value, int]] = {}
        self._seen_handed: dict[int, tuple[Value, int]] = {}

    def made(self, text: str, site: Site, *, is_literal: bool = False) -> None:
        self._waiting[text] = site
        if is_literal:
            self._written_at[text] = site

    def made_table(self, entries: dict[Value, Value], site: Site) -> None:
        if len(entries) > 1:
            self._tables.append(([each for each in entries.values() if type(each) is str], site))

    def absorb(self, *values: Value) -> None:
        """They have gone into a further value, which stands for them, or they have been run."""
        for value in values:
            for each in value if type(value) is list else (value,):
                if type(each) is str:
                    self._waiting.pop(each, None)
                elif type(each) is Unknown:
                    for text in each.texts:
                        self._waiting.pop(text, None)

    def settle(self, *values: Value) -> None:
        """They are printed, logged, thrown, compared or searched for. That excuses no other use."""
        for each in _parts(values, self._seen_settled) if self._waiting else ():
            if type(each) is str:
                self._waiting.pop(each, None)

    def hand_over(self, values: Sequence[Value], site: Site, handed_to: str) -> None:
        for each in _parts(values, self._seen_handed):
            if type(each) is str:
                made_at = self._waiting.pop(each, None) or self._written_at.get(each, site)
                if each not in self._handed:
                    self._handed[each] = Loose(each, made_at, handed_to)
            elif type(each) is bytearray:
                if text := as_text(bytes(each)):
                    self._handed.setdefault(text, Loose(text, site, handed_to))
            else:
                self.hand_over_together(words_of([each]), site, handed_to, is_ordered=type(each) is list)
                for pair in each.items() if type(each) is dict else ():
                    self.hand_over_together(words_of(pair), site, handed_to, is_ordered=True)

    def hand_over_together(
        self, words: Sequence[str], site: Site, handed_to: str, *, is_ordered: bool
    ) -> None:
        """A program's name that goes into one call or object with what may be its arguments."""
        for line in command_lines_in(words, is_ordered=is_ordered):
            self._handed.setdefault(line, Loose(line, site, handed_to))

    def hand_over_other(self, text: str, site: Site, handed_to: str) -> None:
        """Text in a language that is not read."""
        for line in commands_in_other_text(text):
            self._handed.setdefault(line, Loose(line, site, handed_to))

    def loose(self) -> list[Loose]:
        """A single word that is never used is a name, and no code."""
        for words, site in self._tables:
            self.hand_over_together(
                [each for each in words if each in self._waiting], site, KEPT, is_ordered=False
            )
        unused = [Loose(text, site, KEPT) for text, site in self._waiting.items() if is_phrase(text)]
        return [*self._handed.values(), *unused]


def words_of(values: Sequence[Value]) -> list[str]:
    """The texts and numbers among some values, and in the arrays and tables directly among them."""
    words = []
    for value in values:
        kind = type(value)
        for each in value if kind is list else value.values() if kind is dict else (value,):
            for item in each if type(each) is list and kind is dict else (each,):
                if type(item) is Unknown:
                    words.append(max(item.texts, key=len))
                elif type(item) in (str, int, bool):
                    words.append(str(item))
    return words


def hold(owner: Unknown, words: Sequence[str]) -> tuple[str, ...]:
    """What an object has been given, with these words. Of many, it keeps the programs and the latest."""
    held = (*owner.held, *words)
    if len(held) <= _MOST_HELD:
        return held
    kept = [each for each in held[: -_MOST_HELD // 2] if is_program(each) or is_phrase(each)]
    return (*kept[-_MOST_HELD // 2 :], *held[-_MOST_HELD // 2 :])


def carried_words(value: Unknown) -> list[str]:
    return [each for each in islice(_parts([value], {}), _MOST_CARRIED) if type(each) is str]


def _parts(values: Sequence[Value], seen: dict[int, tuple[Value, int]]) -> Iterator[Value]:
    """Every text, byte array, array and table in the values, less what is in `seen`."""
    waiting, met = list(reversed(values)), set()
    while waiting:
        value = waiting.pop()
        kind = type(value)
        if kind is str:
            yield value
        elif kind is StringBuilder:
            yield value.text()
        elif kind is Unknown:
            if value.texts != ANYTHING:
                yield from value.texts
            if value.carried and id(value) not in seen:
                seen[id(value)] = value, 0
                waiting += value.carried
        elif (kind is list or kind is dict or kind is bytearray) and id(value) not in met:
            met.add(id(value))
            if len(value) > _MANY:
                if id(value) in seen and seen[id(value)][1] == len(value):
                    continue
                seen[id(value)] = value, len(value)
            yield value
            if kind is not bytearray:
                waiting += value if kind is list else [*value, *value.values()]
