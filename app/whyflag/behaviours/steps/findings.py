"""Adds to the deeds what the rules found, what was not read, and the binary data that the text carries."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from whyflag.behaviours.rules import Found
from whyflag.behaviours.scene import Place
from whyflag.behaviours.steps.deeds import has_guessed_arguments, lies_in
from whyflag.behaviours.steps.drafts import HIGH, MEDIUM, Deed, gravity
from whyflag.behaviours.steps.values import command_of
from whyflag.behaviours.steps.wording import named_phrase, wording
from whyflag.schema import Behaviour
from whyflag.text.actions import Action
from whyflag.text.document import SUBMITTED, Document
from whyflag.text.file_flow import language_of_file

_CHAINED = ("fetches", "connects", "runs", "loads")  # these keep their own step, whatever rule matches
_SPECIAL_PLACE = re.compile(r"startup|profile\.ps1|\$\\|:[^\\/]*\Z", re.IGNORECASE)
_MOST_PAYLOADS = 5
_LONGEST_VALUE = 200


def add_behaviour(
    document: Document, found: Found, numbers: Sequence[int], deeds: dict[int, Deed]
) -> Deed | None:
    """`numbers` are those of its actions, in order. If it has none, it may get a deed of its own."""
    behaviour, place = found.behaviour, found.places[0]
    manner = wording().manners.get(behaviour.id) if behaviour.source == "whyflag" else None
    if behaviour.id in wording().tools:
        numbers = _uncalled(document, numbers) or numbers
    told = list(dict.fromkeys(deeds[each] for each in numbers if each in deeds))
    if manner and not numbers:
        told = [each for each in deeds.values() if each.role == "opens" and _overlap(each.place, place)]
    if not told and behaviour.id.startswith("run-"):  # it matched where the download is hidden
        runs = (each for each in deeds.values() if each.role == "runs" and each.sources)
        told = [each for each in runs if _tells(each, behaviour)][:1]
        numbers = [int(each.position) for each in told] or numbers
    for deed in told:
        deed.behaviours.append(behaviour)
    phrased = [each for each in told if each.phrase]
    if manner and phrased:
        for deed in phrased:
            if manner not in deed.manners and not _tells(deed, behaviour):
                deed.manners.append(manner)
    elif not numbers:
        return Deed(position_of(document, place), place, behaviours=[behaviour], headings=[behaviour])
    elif not any(_tells(each, behaviour) for each in phrased):
        numbers = _where_named(_surest(document, found, numbers, deeds), deeds)
        if all(_writes_script(deeds.get(e)) and _is_given_text(document.actions[e]) for e in numbers):
            writer = deeds[numbers[0]]
            held = Deed(writer.position + 0.5, writer.place, behaviours=[behaviour], headings=[behaviour])
            held.holder, held.handed_to = writer, "is written to a script file"
            return held
        _name_in_steps(document, found, numbers, deeds)
    return None


def _uncalled(document: Document, numbers: Sequence[int]) -> list[int]:
    """The definitions among these actions, of functions that nothing calls."""
    called = {each.name for each in document.actions if each.kind == "command"}
    actions = {each: document.actions[each] for each in numbers}
    if any(
        each.kind != "function" and each.is_reached and each.layer == SUBMITTED for each in actions.values()
    ):
        return []
    return [number for number, each in actions.items() if each.kind == "function" and each.name not in called]


def _writes_script(deed: Deed | None) -> bool:
    """Whether a rule on words can have found them in the script's text, and not in its path."""
    if not deed or deed.role != "writes" or "source" in deed.values:
        return False
    path = deed.values.get("path", "")
    return bool(language_of_file(path)) and not _SPECIAL_PLACE.search(path)


def _tells(deed: Deed, behaviour: Behaviour) -> bool:
    """Whether the rule's name would add nothing to the deed's sentence."""
    if not deed.phrase or behaviour.source != "whyflag":
        return False
    if deed.role in ("runs", "starts", "opens") and not deed.sources and gravity(behaviour) >= HIGH:
        return False  # it is grave for where its code comes from, which the sentence does not say
    if behaviour.id in wording().manners:
        return deed.phrase.says_all_of(behaviour.id)
    is_minor = behaviour.id in wording().trivia or (deed.is_key and gravity(behaviour) < MEDIUM)
    return is_minor or deed.phrase.says_all_of(behaviour.id)


def _where_named(numbers: Sequence[int], deeds: Mapping[int, Deed]) -> Sequence[int]:
    """A rule that takes in a chain is named once: where the chain is set up, or else where it ends."""
    roles = {each: deeds[each].role for each in numbers if each in deeds}
    chained = [each for each, role in roles.items() if role in _CHAINED]
    scheduling = [each for each, role in roles.items() if role == "schedules"]
    return (scheduling or chained)[-1:] if chained else numbers


def _overlap(one: Place, other: Place) -> bool:
    return one.layer == other.layer and one.start < other.end and other.start < one.end


def _surest(document: Document, found: Found, numbers: Sequence[int], deeds: Mapping[int, Deed]) -> list[int]:
    """The actions that are seen to run, if there are any."""

    def doubt(number: int) -> tuple[bool, ...]:
        action = document.actions[number]
        is_other_mood = bool(action.handed_to) != bool(found.behaviour.may_run)
        is_vague = action.name == "cmd" or _is_given_text(action) or _writes_script(deeds.get(number))
        return is_other_mood, action.kind == "function", not action.is_reached, is_vague

    doubts = [doubt(each) for each in numbers]
    least = min(doubts)
    return [number for number, each in zip(numbers, doubts, strict=True) if each == least]


def _is_given_text(action: Action) -> bool:
    """A rule may then have matched in that text, and not in what the action does."""
    return any("\n" in each or len(each) > _LONGEST_VALUE for each in action.arguments)


def _name_in_steps(document: Document, found: Found, numbers: Sequence[int], deeds: dict[int, Deed]) -> None:
    """Where graver rules are named at all its actions, it is named after one of them, if it matters."""
    behaviour = found.behaviour
    free = [each for each in numbers if each not in deeds or not deeds[each].headings]
    for number in free:
        if number not in deeds:
            action = document.actions[number]
            words = "" if has_guessed_arguments(document, action) else command_of(document, action)
            deeds[number] = Deed(number, Place.of(action), words=words, behaviours=[behaviour])
        deeds[number].headings[:] = [behaviour]
    headings = deeds[numbers[-1]].headings
    if not free and gravity(behaviour) >= (MEDIUM if len(headings) == 1 else HIGH):
        headings.append(behaviour)


def unread_deeds(document: Document, deeds: Mapping[int, Deed]) -> Iterator[Deed]:
    """For each notice that has a place. Where a step runs or writes that code, that step says so."""
    for notice in [*document.unread, *document.downloaded]:
        if not (gap := document.unread_at.get(notice)):
            continue
        point = Place(gap.layer, gap.start, gap.start + 1)
        find = _writers if notice.code == "unknown_language" else _runners
        if gap.cause and (own := find(document, point, deeds.values())):
            for deed in own:
                deed.unread = f"that code {gap.cause if deed.role == 'writes' else _cause(deed, gap.cause)}"
        else:
            text = document.text_of(gap.layer)
            end = text.find("\n", gap.start)
            place = Place(gap.layer, gap.start, len(text) if end < 0 else end)
            yield Deed(len(document.actions) + 1, place, unread=notice.message.rstrip("."))


def _cause(run: Deed, reported: str) -> str:
    """Code that seems to be missing may only be too well hidden, unless it is seen to come from outside."""
    if any(each.role != "writes" or each.sources for each in run.sources):
        return "is not in this text"
    if run.sources or (run.role == "runs" and "input" not in run.values):
        return "could not be worked out"
    return "is not in this text" if run.role == "runs" else reported


def _writers(document: Document, point: Place, deeds: Iterable[Deed]) -> list[Deed]:
    found = [each for each in deeds if each.role == "writes" and lies_in(document, point, each.place)]
    return found if len({each.values.get("path") for each in found}) == 1 else []


def _runners(_: Document, point: Place, deeds: Iterable[Deed]) -> list[Deed]:
    """In a loop, one place runs several downloads."""
    found = [
        each for each in deeds if each.role in ("runs", "starts", "opens") and _overlap(each.place, point)
    ]
    runs = [each for each in found if each.role == "runs"]
    return [each for each in runs or found if each.sources] or runs[-1:]


def payload_deeds(document: Document) -> Iterator[Deed]:
    programs = [each for each in document.other_indicators if each.kind == "executable"]
    for each in programs[:_MOST_PAYLOADS]:
        place = _largest_data(document, SUBMITTED if each.layer is None else each.layer)
        values = {"type": each.detail or "", "sha256": each.value}
        yield Deed(position_of(document, place), place, named_phrase("<executable>"), values)
    for layer, address in document.binary_addresses[:_MOST_PAYLOADS]:
        place = _largest_data(document, layer)
        yield Deed(position_of(document, place), place, named_phrase("<address>"), {"address": address})


def _largest_data(document: Document, layer: int) -> Place:
    regions = document.code[layer].regions if layer in document.code else []
    extents = [(each.start, each.end) for each in regions if each.layer is None and each.end > each.start]
    whole = 0, len(document.text_of(layer))
    return Place(layer, *max(extents, key=lambda each: each[1] - each[0], default=whole))


def position_of(document: Document, place: Place) -> float:
    """In the order of running, for a place that has no action: after the nearest action before it."""
    layer, start = place.layer, place.start
    while True:
        nearest, position = -1, -1.0
        for number, each in enumerate(document.actions):
            if nearest <= each.start <= start and each.layer == layer:
                nearest, position = each.start, number + 0.5
        if nearest >= 0 or layer == SUBMITTED:
            return position
        layer, start = document.layers[layer].parent, document.layers[layer].start
