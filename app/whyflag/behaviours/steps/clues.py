"""Where little of a text could be followed: its functions, addresses, telling words and messages."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import nlargest

from whyflag.behaviours.scene import Place
from whyflag.behaviours.steps.drafts import HIGH, MEDIUM, Deed
from whyflag.behaviours.steps.leftovers import leftovers, untold_imports
from whyflag.behaviours.steps.values import command_of
from whyflag.behaviours.steps.wording import fillers, first_fitting, named_phrase, wording
from whyflag.text.actions import UNKNOWN_PART
from whyflag.text.document import SCRIPT_LANGUAGES, SUBMITTED, Document
from whyflag.text.positions import lower_case

_MOST_ADDRESSES = 20
_MOST_FILLERS = 4  # of each phrase
_SHORT = 200  # characters, that an analyst reads at a glance
_FEW = 3  # kinds of deed
_SPARSE = 6  # kinds of deed, which leave room for more steps
_LONGEST_CODE = 100_000  # that is searched for words
_LONGEST_HEAD = 6000  # of a function: its help and its parameters
_MOST_PARAMETERS = 8
_SYNOPSIS = re.compile(r"\A[^{]*+\{\s*+<#\s*+\.synopsis\s++(\S[^\r\n]*+)", re.IGNORECASE)
_PARAMETERS = re.compile(r"\A[^{]*+\{(?:\s|<#.*?#>|\[[^\n]*?\)\])*+param\s*+\(", re.IGNORECASE | re.DOTALL)
_BRACKET_OR_NAME = re.compile(r"[()]|(?<=[\](,])\s*+\$(\w++)")
_REST_OF_URL = re.compile(r"""://(?<=['"]://)[\w-]++\.[\w.:-]++(?:/[^\s'"]*+)?""")


def clues(document: Document, deeds: Sequence[Deed], only_defines: bool) -> list[Deed]:
    is_telling = any(map(_is_telling, deeds))
    is_thin = not is_telling and len({each.phrase.text for each in deeds if each.phrase}) <= _FEW
    is_long = len(document.text) > _SHORT and not document.is_command_line
    found = list(_uncalled_functions(document, deeds, only_defines))
    if len(named := [each for each in deeds if each.is_definition]) == 1:
        start = named[0].place.start
        named[0].values = _help_of(document.text_of(named[0].place.layer)[start : start + _LONGEST_HEAD])
    if document.unread or any(map(_may_hide_address, deeds)):
        found += _mentioned_addresses(document, deeds)
    is_hidden = any(each.is_hidden for each in document.layers)
    only_opens = len(document.text) > _SHORT and bool(deeds) and all(each.role == "opens" for each in deeds)
    if (
        (not is_telling and document.unread)
        or (is_thin and is_hidden)
        or (not deeds and is_long)
        or (is_thin and is_long and any(each.role == "runs" for each in deeds))
        or only_opens
        or _only_loads(deeds)
    ):
        found += _telling_words(document, deeds)
    if document.language == "unknown" and is_long and not any(each.phrase for each in deeds):
        found += _block_of_data(document.text)
    if is_thin and is_long and document.language in SCRIPT_LANGUAGES:
        said = _said(deeds)
        found += (each for each in _fillers(document) if each.values.get("path", "\0") not in said)
    if document.language == "powershell" and (kinds := _kinds([*deeds, *found])) <= _SPARSE:
        found += untold_imports(document, deeds)
        if is_long and (not is_telling or kinds <= _FEW):
            found += leftovers(document, deeds)
    return found


def _is_telling(deed: Deed) -> bool:
    """A grave name or disguise says nothing of what the code does."""
    is_grave = deed.gravity >= HIGH and deed.behaviours[0].id not in wording().disguises
    return (is_grave and not deed.is_definition) or deed.role in ("fetches", "loads")


def _kinds(deeds: Sequence[Deed]) -> int:
    """About how many steps they make."""
    return len({e.headings[0].id if e.headings else e.phrase and e.phrase.text for e in deeds})


def _only_loads(deeds: Sequence[Deed]) -> bool:
    """Whether a program is loaded, and no call of it was followed."""
    roles = {each.role for each in deeds}
    is_called = any(each.phrase and each.phrase.after for each in deeds)
    return "loads" in roles and "fetches" not in roles and not is_called


def _uncalled_functions(document: Document, deeds: Sequence[Deed], only_defines: bool) -> Iterator[Deed]:
    """Their names are often all that tells what a module is for. Beside what is done, they are noise."""
    defined = [e for e in document.actions if e.kind == "function" and e.layer == SUBMITTED and e.is_reached]
    if not (defined := [each for each in defined if not each.handed_to]):
        return
    called = {each.name for each in document.actions if each.kind == "command" and not each.handed_to}
    proper = [each for each in defined if "-" in each.name]  # the others are mostly helpers
    uncalled = [each for each in proper if each.name not in called]
    if only_defines:
        uncalled = uncalled or proper[:1] or [each for each in defined if each.name not in called]
    elif len(uncalled) < _FEW and any(map(_is_done, deeds)):
        return
    named = {each.place for each in deeds if each.is_definition}
    for action in uncalled:
        if (place := Place(action.layer, action.start, action.end)) not in named:
            values = {"function": command_of(document, action)}
            if len(uncalled) == 1:
                values |= _help_of(document.text[action.start : action.start + _LONGEST_HEAD])
            yield Deed(-1, place, named_phrase("<uncalled>"), values)


def _help_of(function: str) -> dict[str, str]:
    values = {"message": synopsis[1].strip()} if (synopsis := _SYNOPSIS.match(function)) else {}
    opening, names, depth = _PARAMETERS.match(function), [], 1
    for each in _BRACKET_OR_NAME.finditer(function, opening.end()) if opening else ():
        depth += {"(": 1, ")": -1}.get(each[0], 0)
        if depth == 0:
            break
        if depth == 1 and each[1]:
            names.append(f"-{each[1]}")
    if len(names) > _MOST_PARAMETERS:
        names[_MOST_PARAMETERS:] = [UNKNOWN_PART]
    return values | ({"parameters": " ".join(names)} if names else {})


def _block_of_data(text: str) -> Iterator[Deed]:
    if len(words := text.split(maxsplit=1)) == 1 and not any(each in text for each in "(;|"):
        values = {"size": f"{len(words[0]):,}"} | ({"direction": "backwards"} if words[0][0] == "=" else {})
        yield Deed(-1, Place(SUBMITTED, 0, len(text)), named_phrase("<block>"), values)


def _is_done(deed: Deed) -> bool:
    return not deed.mood and not deed.is_definition and bool(deed.role or deed.gravity >= MEDIUM)


def _may_hide_address(deed: Deed) -> bool:
    if deed.role == "fetches":
        return "://" not in (url := deed.values.get("url", "")) or f"://{UNKNOWN_PART}" in url
    return "calls" in deed.values


def _said(deeds: Sequence[Deed]) -> str:
    return " ".join(text for each in deeds for text in (each.words, *each.values.values()))


def _mentioned_addresses(document: Document, deeds: Sequence[Deed]) -> Iterator[Deed]:
    """Where code is not read or an address is not worked out, the URLs in the code may be what is fetched."""
    urls = [each.value for each in document.indicators if each.kind == "url" and "://" in each.value]
    if not urls:  # its scheme may be a string of its own
        urls = [
            url
            for each in document.code.values()
            for url in _REST_OF_URL.findall(each.text, 0, _LONGEST_CODE)
        ]
    said = _said(deeds) if urls else ""
    for url in (each for each in urls[:_MOST_ADDRESSES] if each.partition("$")[0].rstrip("\\") not in said):
        for layer, code in document.code.items():
            if (start := code.text.find(url)) >= 0:
                place = Place(layer, start, start + len(url))
                values = {"mentioned": UNKNOWN_PART + url if url[0] == ":" else url}
                yield Deed(len(document.actions), place, named_phrase("<mentioned>"), values)
                break


def _telling_words(document: Document, deeds: Sequence[Deed]) -> Iterator[Deed]:
    said, left = _said(deeds).lower(), _LONGEST_CODE
    said += " ".join(each.action.name for each in deeds if each.action)
    said += " ".join(each.phrase.text.lower() for each in deeds if each.role == "runs" and each.phrase)
    said += " powershell - powershell.exe" * (document.language == "powershell")
    said += " assembly]::load( currentdomain.load" * any(each.role == "loads" for each in deeds)
    said += " 4d5a9 tvqqaam" * any("sha256" in each.values for each in deeds)
    for layer, code in document.code.items():
        text, left = lower_case(code.text[:left]), max(0, left - len(code.text))
        for purpose, words in wording().clues.items() if text else ():
            for word in words:
                if (start := text.find(word)) >= 0 and word not in said:
                    said += f" {word}"
                    place = Place(layer, start, start + len(word))
                    values = {"word": f"{code.text[start : place.end]} ({purpose})"}
                    yield Deed(len(document.actions), place, named_phrase("<word>"), values)
                    break


def _fillers(document: Document) -> Iterator[Deed]:
    """Of each phrase those with the longest arguments, which tell most."""
    actions, by_name, numbers = document.actions, fillers(), defaultdict(list)
    for number, action in enumerate(actions):
        if (phrases := by_name.get(action.name)) and action.arguments and not action.handed_to:
            numbers[phrases[0].text].append((len(action.arguments[-1]), number, phrases))
    for own in numbers.values():
        for _, number, phrases in nlargest(_MOST_FILLERS, own):
            if fitting := first_fitting(phrases, number, document):
                yield Deed(number, Place.of(actions[number]), *fitting)
