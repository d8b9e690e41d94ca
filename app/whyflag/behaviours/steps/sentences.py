"""Words a draft as a step, or as a clause of the summary."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from whyflag.behaviours.steps.drafts import HIGH, MEDIUM, Deed, Draft
from whyflag.behaviours.steps.values import is_known, plain_folders
from whyflag.behaviours.steps.wording import purposes_of, sentence
from whyflag.text.actions import UNKNOWN_IN_CODE, UNKNOWN_PART

_MOST_DEEDS = 4  # that one sentence tells
_MOST_LISTED = 10  # addresses, files or names
_MOST_FUNCTIONS = 24  # of the Windows API
_LONGEST_VALUE = 300
_LONGEST_URL = 2000
_LONGEST_COMMAND = 160
_UNKNOWNS = re.compile(f"{UNKNOWN_PART}+")
_READS_FILE = re.compile(r"^(?:get-content|type)$|read")
_PLACE = re.compile(r"line \d+, column \d+(?: of layer \d+)?")
_FOLDER = re.compile(r".*\\(?=[^\\…]+\Z)")  # its folder, which the step that writes it has

Numbers = Mapping[Deed, int]  # each deed's step


def step_text(draft: Draft, numbers: Numbers) -> str:
    first, own = draft.first, numbers[draft.first]
    if draft.is_rest:
        return _rest(draft.deeds)
    if first.is_only_unread:
        return _unread(draft.deeds)
    if first.is_definition:
        return _definition(draft.deeds, has_help=True)
    earlier = {
        source: numbers[source]
        for deed in draft.deeds[:_MOST_LISTED]
        for source in deed.sources
        if numbers.get(source, own) < own
    }
    by_holder = defaultdict(list)
    for deed in draft.deeds:
        by_holder[deed.holder].append(deed)
    if len(by_holder) > _MOST_LISTED:
        return _in_its_mood(first, _told(draft, earlier))
    texts = []
    for holder, deeds in by_holder.items():
        text = _told(Draft(deeds), earlier) + (f"; {first.unread}" if first.unread else "")
        if holder and holder.role == "writes":
            name = _shown(holder.values).get("path", "a file")
            texts.append(f"Holds text in {_FOLDER.sub('', name) or name} that, if run, {_lower(text)}")
        elif holder and not first.handed_to and first.is_reached and numbers.get(holder, own) < own:
            texts.append(f"When what step {numbers[holder]} sets up runs, it {_lower(text)}")
        else:
            texts.append(_in_its_mood(deeds[0], text))
    return ". ".join(dict.fromkeys(texts))


def _unread(deeds: Sequence[Deed]) -> str:
    """Each cause once, at its first place."""
    by_cause = defaultdict(list)
    for deed in deeds:
        by_cause[_PLACE.sub("", deed.unread)].append(deed.unread)
    return ". ".join(
        first + (f" (and at {len(others)} more)" if others else "") for first, *others in by_cause.values()
    )


def _definition(deeds: Sequence[Deed], has_help: bool = False) -> str:
    """A rule knows the name, which is no proof of what the function does."""
    names = _some([each.words for each in deeds], _MOST_LISTED, separator=", ")
    more = (
        sentence("[. It takes {parameters}][. Its help says {message}]", _shown(deeds[0].values)) * has_help
    )
    return f'Defines but does not call {names}, whose name fits the rule "{deeds[0].headings[0].name}"{more}'


def clauses(drafts: Sequence[Draft]) -> list[str]:
    """Shorter than their steps, and with no step's number. A chain of steps is one clause."""
    found: list[str] = []
    for previous, draft in zip([None, *drafts], drafts, strict=False):
        first = draft.first
        if (
            previous
            and previous.first.mood == first.mood
            and not set(previous.deeds).isdisjoint(first.sources)
        ):
            goes_on = first.phrase and first.phrase.then and not first.headings and _is_one(previous, first)
            then = sentence(first.phrase.then, _shown(first.values)) if first.phrase and goes_on else ""
            if previous.first.phrase and previous.first.phrase.text.startswith("Sends"):
                then = then.replace(" it ", " the reply ", 1)
            found[-1] += f" and {then or _lower(_clause(draft))}"
        elif (
            previous
            and first.mood
            and (previous.first.mood, previous.first.holder) == (first.mood, first.holder)
        ):
            found[-1] += f", and {_lower(_clause(draft))}"
        elif (
            first.holder
            and first.holder.role == "writes"
            and (path := _shown(first.holder.values).get("path"))
        ):
            is_told = any(first.holder is each.first for each in drafts)
            opening = f"Holds text in {_FOLDER.sub('', path)} that" if is_told else f"Writes {path}, which"
            found.append(f"{opening}, if run, {_lower(_clause(draft))}")
        else:
            found.append(_in_its_mood(first, _clause(draft)))
    return list(dict.fromkeys(found))


def _clause(draft: Draft) -> str:
    first = draft.first
    if first.is_definition:
        return _definition(draft.deeds)
    if first.headings:
        phrased = [each for each in draft.deeds if each.phrase and each.headings]
        first = max(phrased, key=lambda each: "data" in each.values, default=first)
        has_values = first.is_key or (
            first.phrase and not first.values.keys().isdisjoint(("url", "host", "data"))
        )
        has_values = has_values or (first.role == "writes" and is_known(first.values.get("path", "")))
        if (draft.gravity < MEDIUM or _is_api(first)) and (
            purposes := purposes_of([e.words for e in draft.deeds if _is_function(e)])
        ):
            return f"{_heading(draft.deeds)}, with which it can {_listed(purposes[:_MOST_DEEDS])}"
        return _heading(draft.deeds) + (f" ({_lower(_deed(first, {}))})" if has_values else "")
    if first.unread and not first.sources and first.role == "runs":
        return f"{_deed(first, {})} ({first.unread})"
    more = len({tuple(each.values.values()) for each in draft.deeds}) - 1
    if "word" in first.values or "calls" in first.values or "method" in first.values:
        return _deeds(draft.deeds[:_MOST_DEEDS], {})
    is_fed = any(each.role in ("fetches", "connects") and "path" not in each.values for each in first.sources)
    return _deed(first, {}, {"what": "what it gets"} if is_fed else {}) + (
        f" (and {more:,} more)" if more else ""
    )


def _is_one(previous: Draft, deed: Deed) -> bool:
    """Whether `it` can only mean what the earlier step made."""
    if previous.first.role == "connects" or len({each.values.get("path") for each in previous.deeds}) > 1:
        return False
    if deed.own_file:
        return _names_its_file(deed, previous.first)
    if "path" in previous.first.values:
        return deed.role in ("runs", "loads") and _reads_file(deed)
    return deed.role != "starts"


def _reads_file(deed: Deed) -> bool:
    return deed.action is not None and any(map(_READS_FILE.search, deed.action.origins))


def _lower(text: str) -> str:
    return text[:1].lower() + text[1:]


def _in_its_mood(deed: Deed, text: str) -> str:
    return f"{deed.mood} {_lower(text)}" if deed.mood else text


def _told(draft: Draft, steps: Numbers) -> str:
    first = draft.first
    if not first.headings:
        return _deeds(draft.deeds, steps)
    # A phrase tells more than a bare command does, and a short command more than one that is given code.
    deeds = [
        each
        for each in draft.deeds
        if each.words or (each.phrase and (each.role != "runs" or each.sources or "input" in each.values))
    ]
    deeds = [each for each in deeds if "\n" not in each.words]
    deeds = [each for each in deeds if len(each.words) <= 4 * _LONGEST_COMMAND] or deeds
    deeds.sort(key=lambda each: not each.phrase)
    functions = [each.words for each in deeds if _is_function(each)]
    named = {each.lower() for each in functions}
    deeds = [
        e for e in deeds if e.phrase or e.words.partition("(")[0].rpartition(":")[2].lower() not in named
    ]
    if functions and _is_api(first):  # how they are looked up then says little
        deeds = [each for each in deeds if not each.words.lower().startswith(("gettype(", "getmethod("))]
    deeds = [each for each in deeds if "::getfolderpath(" not in each.words.lower()] or deeds
    details = _deeds(_without_echoes(deeds), steps)
    heading = _heading(draft.deeds)
    if functions:
        heading += f" ({_some(functions, _MOST_FUNCTIONS, separator=', ')})"
        if (draft.gravity < HIGH or _is_api(first)) and (purposes := purposes_of(functions)):
            heading += f", with which it can {_listed(purposes)}"
    if not details:
        return heading
    return f"{heading}: {details if _is_bare(deeds[0], steps) else _lower(details)}"


def _without_echoes(deeds: list[Deed]) -> list[Deed]:
    """A line of cmd's is an action, and so is its first command, with its redirections and without."""
    first = deeds[: 2 * _MOST_DEEDS]
    lines = [each.words.replace(" 1>", " >") for each in first]

    def is_echo(line: str) -> bool:
        if "; " in line and set(lines).issuperset(line.split("; ")):  # cmd's reading of PowerShell's line
            return True
        start = line if line.startswith("cmd ") or line == "cmd" else f"{line} >"
        return bool(line) and any(each != line and each.startswith(start) for each in lines)

    return [each for each, line in zip(first, lines, strict=True) if not is_echo(line)] + deeds[len(first) :]


def _is_api(deed: Deed) -> bool:
    """Its rule does not say what the functions are for."""
    return deed.headings[0].id.startswith("native-api")


def _is_function(deed: Deed) -> bool:
    """Of the Windows API."""
    action = deed.action
    return bool(
        action and (action.kind == "import" or action.name == ".invoke") and deed.words.isidentifier()
    )


def _listed(items: Sequence[str]) -> str:
    return " and ".join([", ".join(items[:-1]), items[-1]] if len(items) > 1 else items)


def _heading(deeds: Sequence[Deed]) -> str:
    first, *others = dict.fromkeys(
        f'Matches the Sigma rule "{each.name}"' + (f" by {each.author}" if each.author else "")
        if each.source == "sigma"
        else each.name
        for deed in deeds
        for each in deed.headings
    )
    return ", and ".join([first, *map(_lower, others)])


def _deeds(deeds: Sequence[Deed], steps: Numbers) -> str:
    if len(deeds) == 1:
        return _deed(deeds[0], steps)
    by_values: dict[object, Deed] = {}
    for each in deeds:
        by_values.setdefault((each.words, each.role, *map(plain_folders, each.values.values())), each)
    distinct = list(by_values.values())
    if not distinct:
        return ""
    if len(distinct) > _MOST_DEEDS:  # so that it is not the gravest that is only counted
        distinct.sort(key=lambda each: -each.gravity)
    if name := _only_difference(distinct, steps):
        shown = [_shown(each.values).get(name, UNKNOWN_PART) for each in distinct[:_MOST_LISTED]]
        return _deed(distinct[0], steps, {name: _some(shown, _MOST_LISTED, len(distinct), ", ")})
    most = _MOST_LISTED if distinct[0].role == "fetches" else _MOST_DEEDS
    told = {_deed(each, steps): each for each in distinct[:most]}
    shown = [
        _lower(text) if number and not _is_bare(each, steps) else text
        for number, (text, each) in enumerate(told.items())
    ]
    return _some(shown, most, len(shown) + len(distinct[most:]))


def _only_difference(deeds: Sequence[Deed], steps: Numbers) -> str | None:
    """The name of the one value in which some deeds differ."""
    first = deeds[0]
    if not first.phrase or any(not each.phrase or each.phrase.text != first.phrase.text for each in deeds):
        return None
    if any(_references(each, steps) for each in deeds[:_MOST_LISTED]):
        return None
    names = {name for each in deeds for name, _ in each.values.items() ^ first.values.items()}
    is_shown = len(names) == 1 and f"{{{min(names)}" in first.phrase.text
    return names.pop() if is_shown else None


def _deed(deed: Deed, steps: Numbers, listed: Mapping[str, str] = {}) -> str:
    if not deed.phrase:
        return _cut(deed.words, _LONGEST_COMMAND)
    references = _references(deed, steps)
    # After a rule's name, the bare command line says most.
    template = "{path}[ {arguments}]" if _is_bare(deed, steps) else deed.phrase.text
    values = {**_shown(deed.values), **listed, **references}
    if "calls" in values and (purposes := purposes_of(values["calls"].split(", "))):
        values["purposes"] = _listed(purposes)
    if "what" in values:
        values.pop("input", None)
    text = sentence(template, values)
    return f"{text}, {' and '.join(deed.manners)}" if deed.manners else text


def _is_bare(deed: Deed, steps: Numbers) -> bool:
    return not deed.phrase or (deed.role == "starts" and bool(deed.headings) and not _references(deed, steps))


def _references(deed: Deed, steps: Numbers) -> dict[str, str]:
    """The words for `{file}`, `{what}` and `{given}`."""
    found: dict[str, str] = {}
    if not deed.sources:
        return found
    for source in sorted(deed.sources, key=lambda each: each.position):  # an earlier one may only give a key
        if source not in steps or not source.phrase:
            continue
        if "path" not in source.values and source.role in ("fetches", "connects"):
            found["what"] = f"what it gets in step {steps[source]}"
        elif source.role == "loads":
            continue
        elif deed.role in ("runs", "loads"):
            if _reads_file(deed):
                found["what"] = f"the file from step {steps[source]}"
        elif _names_its_file(deed, source):
            found["file"] = f"{source.phrase.makes} from step {steps[source]}"
        elif (name := _file_name(source)) and name in deed.values.get("arguments", "").lower():
            found["given"] = f"{source.phrase.makes} from step {steps[source]}"
    template = deed.phrase.text if deed.phrase else ""
    return {name: words for name, words in found.items() if f"{{{name}" in template}


def _names_its_file(deed: Deed, source: Deed) -> bool:
    """A file can also be among a program's arguments, or only have led to the name."""
    own, name = deed.own_file.lower(), _file_name(source)
    return bool(own and name) and (name in own or name.partition(".")[0] == own)


def _file_name(deed: Deed) -> str:
    name = deed.values.get("path", "").replace("/", "\\").rstrip("\\").rpartition("\\")[2].lower()
    return "" if name == UNKNOWN_PART else name


def _rest(deeds: Sequence[Deed]) -> str:
    by_mood = defaultdict(list)
    for each in sorted(deeds, key=lambda each: each.mood):
        text = _heading([each]) if each.headings and each.role != "writes" else _deed(each, {})
        by_mood[each.mood].append(_lower(text))
    return ". ".join(
        f"{mood or 'Also, at various points:'} {_some(own, 2 * _MOST_LISTED)}"
        for mood, own in by_mood.items()
    )


def _shown(values: Mapping[str, str]) -> dict[str, str]:
    """A variable's name tells something, where a bare mark for the unknown does not."""
    return {
        name: f'"{_cut(_first_form(value), _LONGEST_COMMAND)}"'
        if name == "message"
        else _cut(value, _LONGEST_URL if name in ("url", "address") else _LONGEST_VALUE)
        for name, value in values.items()
        if is_known(value) or "$" in value
    }


def _first_form(message: str) -> str:
    """Of one that can be several, which start alike."""
    return message.partition(f" or {message[:8]}")[0]


def _cut(text: str, most: int) -> str:
    line = " ".join(text[: 2 * most].replace(UNKNOWN_IN_CODE, UNKNOWN_PART).split())
    line = _UNKNOWNS.sub(UNKNOWN_PART, line) if UNKNOWN_PART in line else line
    return line if len(line) <= most else line[:most] + UNKNOWN_PART


def _some(items: Sequence[str], most: int, total: int = 0, separator: str = "; ") -> str:
    """`total` counts those that are not among the items too."""
    distinct = list(dict.fromkeys(items))
    more = max(total - len(items), 0) + max(len(distinct) - most, 0)
    return separator.join([*distinct[:most], *([f"and {more:,} more"] if more else [])])
