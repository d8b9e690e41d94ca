"""Reads wording.yaml, and finds the phrase that fits an action."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field

from whyflag.behaviours.steps.values import values_of
from whyflag.text.actions import Action
from whyflag.text.document import Document

_OPTIONAL = re.compile(r"\[([^]]*)\]")
_FIELD = re.compile(r"\{(\w+)(?:\|([^}]*))?\}")
_LONGEST_LINE = 2000  # of the arguments that `with` looks at

Role = Literal["", "fetches", "connects", "writes", "opens", "starts", "runs", "loads", "schedules"]


class Phrase(BaseModel):
    """In a sentence, `{name|words}` is a value or else those words, and `[…]` is left out with its value.

    `{file}`, `{what}` and `{given}` refer to the earlier step whose file or result is used. `{purposes}` are
    those of the value `calls`.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    actions: str  # their names, less any namespace. `<command>` is any other of that kind
    named: re.Pattern[str] | None = None  # how the name starts
    origin: re.Pattern[str] | None = None  # in the name of something that its object comes from
    with_: re.Pattern[str] | None = Field(None, alias="with")  # in the arguments, in any case
    values: dict[str, str] = {}  # where each is looked for, as values.py describes
    needs: str = ""  # a value without which the phrase does not fit
    only_for: str = ""  # a rule that has to match the action
    after: str = ""  # before it, code must have been brought in: "loads", "runs" or "compiles", or several
    text: str
    then: str = ""  # in a summary, right after the step whose file or result it uses
    role: Role = ""
    makes: str = "the file"  # as a later step calls what this one leaves
    is_key: bool = False  # it is never folded into the step for the rest
    prepares: bool = False  # it is left out if other deeds tell all its values
    is_listed: bool = False  # all its deeds share a step, wherever they stand
    is_filler: bool = False  # it is told only where little else is known
    fills_object: bool = False  # its result is taken from its object later
    says: tuple[str, ...] = ()  # the rules whose names would add nothing to it; `*` is any text

    def says_all_of(self, rule: str) -> bool:
        return any(fnmatchcase(rule, each) if "*" in each else rule == each for each in self.says)


class Wording(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    version: Literal[1]
    unknown: dict[str, str]
    manners: dict[str, str]
    purposes: dict[str, tuple[str, ...]]
    clues: dict[str, tuple[str, ...]]
    trivia: frozenset[str]
    looks: frozenset[str]
    remotes: frozenset[str]
    disguises: frozenset[str]
    tools: frozenset[str]
    plumbing: re.Pattern[str]
    phrases: list[Phrase]


@cache
def wording() -> Wording:
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    written = yaml.load(Path(__file__).with_suffix(".yaml").read_bytes(), loader)
    for phrase in written["phrases"]:
        if "with" in phrase:
            phrase["with"] = f"(?is){phrase['with']}"
    return Wording.model_validate(written)


@cache
def _phrases_by_name(are_fillers: bool) -> dict[str, list[Phrase]]:
    found = defaultdict(list)
    for phrase in wording().phrases:
        for name in phrase.actions.split() if phrase.is_filler == are_fillers else ():
            found[name].append(phrase)
    return dict(found)


def named_phrase(name: str) -> Phrase:
    """For something that is no action."""
    return (_phrases_by_name(False).get(name) or _phrases_by_name(True)[name])[0]


def fillers() -> Mapping[str, Sequence[Phrase]]:
    """By an action's whole name."""
    return _phrases_by_name(True)


def phrases_for(action: Action, is_matched: bool, follows_code: bool) -> Sequence[Phrase]:
    """Those that its name allows. Any other name has some only after foreign code, or with an address."""
    by_name, name, kind = _phrases_by_name(False), action.name, action.kind
    if kind == "function":
        return ()
    if kind in ("run", "start"):
        name = f"<{kind}>"
    elif kind in ("type", "method") and name[:1] != ".":
        name = name.rpartition(".")[2]
    if name in by_name or action.is_passive:
        return by_name.get(name, ())
    if action.program:
        return by_name["<program>"]
    if is_matched or name[:1] == "." or not (follows_code or "." in "".join(action.arguments)):
        return ()
    return by_name.get(f"<{kind}>", ())


def first_fitting(
    phrases: Sequence[Phrase],
    number: int,
    document: Document,
    rules: Sequence[str] = (),
    roles: Set[str] = frozenset(),
) -> tuple[Phrase, dict[str, str]] | None:
    """With its values. `rules` match the action, and `roles` have come before it."""
    action = document.actions[number]
    for phrase in phrases:
        if phrase.after and (not roles or roles.isdisjoint(phrase.after.split())):
            continue
        if phrase.only_for and phrase.only_for not in rules:
            continue
        if phrase.named and not phrase.named.match(action.name):
            continue
        if phrase.origin and not any(map(phrase.origin.search, action.origins)):
            continue
        if phrase.with_ and not phrase.with_.search(" ".join(action.arguments)[:_LONGEST_LINE]):
            continue
        if action.parameters and ("whatif", "") in action.parameters:
            break
        values = values_of(document, number, phrase.values)
        if not phrase.needs or phrase.needs in values:
            return phrase, values
    return None


def purposes_of(functions: Sequence[str]) -> list[str]:
    if not (names := [each.lower() for each in functions]):
        return []
    return [text for text, starts in wording().purposes.items() if any(e.startswith(starts) for e in names)]


def sentence(template: str, values: Mapping[str, str]) -> str:
    pieces = []
    for start, fields, is_optional in _parts(template):
        if not is_optional or all(name in values for name, _, _ in fields):
            pieces += [start, *[(values.get(name) or other) + after for name, other, after in fields]]
    return "".join(pieces).removesuffix(",")


@cache
def _parts(template: str) -> list[tuple[str, list[tuple[str, str, str]], bool]]:
    """A part's fields each have a name, the words for an unknown value, and the words that follow."""
    found = []
    for number, part in enumerate(_OPTIONAL.split(template)):
        start, *rest = _FIELD.split(part)
        fields = [
            (name, other or wording().unknown.get(name, "something"), after)
            for name, other, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True)
        ]
        found.append((start, fields, number % 2 == 1))
    return found
