"""A document's steps, and the gravest chain of them as the clauses of a summary."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, starmap

from whyflag.behaviours.rules import Found
from whyflag.behaviours.steps.clues import clues
from whyflag.behaviours.steps.deeds import deeds_in
from whyflag.behaviours.steps.drafts import MEDIUM, Deed, Draft, gravity
from whyflag.behaviours.steps.findings import add_behaviour, payload_deeds, unread_deeds
from whyflag.behaviours.steps.folding import folded
from whyflag.behaviours.steps.gist import gist
from whyflag.behaviours.steps.scripts import place_in_scripts, place_on_hosts
from whyflag.behaviours.steps.sentences import step_text
from whyflag.behaviours.steps.values import URL, is_known
from whyflag.behaviours.steps.wording import wording
from whyflag.schema import Step, StepPlace
from whyflag.text.actions import UNKNOWN_PART, Action
from whyflag.text.document import SCRIPT_LANGUAGES, SUBMITTED, Document
from whyflag.text.positions import lines_and_columns

_NOT_USED = ("mentioned", "message")
_MOST_PLACES = 8
_MOST_DEEDS = 200  # whose values are listed
_MOST_VALUES = 20  # under one name
_API_NAME = re.compile(r"(?:[A-Z][a-z0-9]*+){2,}")
# These rules match only some of the functions that a text declares or looks up.
_FUNCTIONS: dict[str, Callable[[Action], bool]] = {
    "native-api": lambda each: each.kind == "import",
    "native-api-by-reflection": lambda each: (
        each.name == ".invoke"
        and ".getmethod" in each.origins
        and bool(_API_NAME.fullmatch(" ".join(each.arguments).strip(f"{UNKNOWN_PART} ")[:80]))
    ),
}


def with_steps(document: Document, found: Sequence[Found]) -> Document:
    """It must still have its actions."""
    if document.language == "plain" or not document.has_code:
        return document
    if not (deeds := _all_deeds(document, found)):
        return document
    drafts = folded(deeds)
    numbers = {deed: number for number, draft in enumerate(drafts, 1) for deed in draft.deeds}
    for draft in reversed(drafts):  # a download is a part of the behaviour that runs it
        for deed in draft.deeds:
            for source in deed.sources:
                if not (source.behaviours or drafts[numbers.get(source, 1) - 1].is_rest or deed.handed_to):
                    source.behaviours = deed.behaviours[:1]
    places = _placed(document, drafts)
    steps = [_step(draft, numbers, own) for draft, own in zip(drafts, places, strict=True)]
    return replace(document, steps=steps, gist=gist(drafts))


def _all_deeds(document: Document, found: Sequence[Found]) -> list[Deed]:
    if document.language not in SCRIPT_LANGUAGES:  # its words only happen to be everyday commands
        found = [each for each in found if gravity(each.behaviour) >= MEDIUM]
    found = sorted(found, key=lambda each: -gravity(each.behaviour))
    numbers = {id(each): number for number, each in enumerate(document.actions)} if found else {}
    matched = [sorted({numbers[id(each.action)] for each in places if each.action}) for _, places in found]
    rules = defaultdict(list)
    for (behaviour, _), own in zip(found, matched, strict=True):
        for number in own:
            rules[number].append(behaviour.id)
    deeds, others = deeds_in(document, rules), []
    for each, own in zip(found, matched, strict=True):
        if is_function := _FUNCTIONS.get(each.behaviour.id):
            own = sorted({*own, *(n for n, action in enumerate(document.actions) if is_function(action))})
        if deed := add_behaviour(document, each, own, deeds):
            others.append(deed)
    if only_defines := _only_defines(document):  # encoded text in it is read as if it ran
        for deed in (*deeds.values(), *others):
            deed.is_reached = False
    told = [*dict.fromkeys(deeds.values()), *others, *unread_deeds(document, deeds), *payload_deeds(document)]
    place_in_scripts(document, told)
    place_on_hosts(document, told, [n for n, ids in rules.items() if not wording().remotes.isdisjoint(ids)])
    return [*told, *clues(document, told, only_defines)]


def _only_defines(document: Document) -> bool:
    """Whether all of its own actions stand in functions that nothing calls."""
    kinds = (e.kind for e in document.actions if e.is_reached and e.layer == SUBMITTED and not e.handed_to)
    return next(kinds, "") == "function" and all(each == "function" for each in kinds)


def _placed(document: Document, drafts: Sequence[Draft]) -> list[list[StepPlace]]:
    extents = [
        list(dict.fromkeys([(e.place.layer, e.place.start, e.place.end) for e in each.deeds]))[:_MOST_PLACES]
        for each in drafts
    ]
    starts = defaultdict(set)
    for layer, start, _ in chain.from_iterable(extents):
        starts[layer].add(start)
    lines = {layer: lines_and_columns(document.text_of(layer), own) for layer, own in starts.items()}

    def placed(layer: int, start: int, end: int) -> StepPlace:
        line, column = lines[layer][start]
        return StepPlace(
            layer=None if layer == SUBMITTED else layer, start=start, end=end, line=line, column=column
        )

    return [list(starmap(placed, own)) for own in extents]


def _step(draft: Draft, numbers: Mapping[Deed, int], places: list[StepPlace]) -> Step:
    first, behaviour, own = draft.first, draft.behaviour, numbers[draft.first]
    used = {numbers.get(each, own) for deed in draft.deeds for each in (*deed.sources, deed.holder) if each}
    may_run = f"The text {first.handed_to}." if first.handed_to and not draft.is_rest else None
    return Step(
        text=step_text(draft, numbers),
        behaviour=behaviour.id if behaviour else None,
        severity=behaviour.severity if behaviour else "info",
        place=places[0],
        other_places=places[1:],
        values=_values(draft),
        uses=[] if draft.is_rest else sorted(each for each in used if each < own),
        may_run=may_run or next((each.may_run for each in first.headings if each.may_run), None),
        is_unread=bool(first.unread),
    )


def _values(draft: Draft) -> dict[str, str]:
    """Further values of one name are `name_2`, `name_3` and so on."""
    pairs = (
        pair
        for deed in draft.deeds[:_MOST_DEEDS]
        for pair in (deed.values.items() if deed.phrase else [("command", deed.words)])
    )
    found = {}
    counts: dict[str, int] = defaultdict(int)
    for name, value in dict.fromkeys(each for pair in dict.fromkeys(pairs) for each in _with_urls(*pair)):
        if counts[name] < _MOST_VALUES and is_known(value):
            counts[name] += 1
            found[name if counts[name] == 1 else f"{name}_{counts[name]}"] = value
    return found


def _with_urls(name: str, value: str) -> list[tuple[str, str]]:
    """A command can hold some, and a `url` can be one of several."""
    urls = [("url", each) for each in URL.findall(value)] if "://" in value and name not in _NOT_USED else []
    return [(name, value), *urls] if name != "url" else urls if " http" in value and urls else [(name, value)]
