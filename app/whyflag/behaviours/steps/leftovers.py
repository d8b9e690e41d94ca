"""Where few steps are known: the calls, declarations and patterns that no phrase or rule describes."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from whyflag.behaviours.scene import Place
from whyflag.behaviours.steps.drafts import Deed
from whyflag.behaviours.steps.values import command_of, is_known, name_of
from whyflag.behaviours.steps.wording import named_phrase, purposes_of, wording
from whyflag.text.actions import Action
from whyflag.text.document import SUBMITTED, Document
from whyflag.text.recognition.commands import VERBS

_MOST = 10  # of each kind
_LONGEST_CALL = 100
_LONGEST_CODE = 100_000
_CMDLET = re.compile(rf"{VERBS}-\w+", re.IGNORECASE)
_DOTTED = re.compile(r"[a-z]\w+(?:\.\w+)+")
_COMPARISON = re.compile(r"""\s-[ci]?(?:like|match)\s++(?:'([^'\r\n]{4,150})'|"([^"`\r\n]{4,150})")""")
_WORD_OR_CLASS = re.compile(r"[a-zA-Z]{3}|\]\{\d\d")
_VARIABLE_OR_CUT = re.compile(r"\$[\w({]|\((?:\.|\\S)")  # such a group is there to take text out


def leftovers(document: Document, deeds: Sequence[Deed]) -> list[Deed]:
    return [*islice(_calls(document, deeds), _MOST), *islice(_patterns(document), _MOST)]


def _calls(document: Document, deeds: Sequence[Deed]) -> Iterator[Deed]:
    """The first of each name. That of a script's own function often says what it is for."""
    seen = {each.action.name for each in deeds if each.action}
    types: set[str] = set()
    for action in document.actions:
        if action.name in seen or action.is_passive or action.handed_to or action.kind == "function":
            continue
        if action.kind == "method" and types.isdisjoint(action.origins):
            continue
        seen.add(action.name)
        if wording().plumbing.match(action.name):
            continue
        if action.kind == "type" and _DOTTED.fullmatch(action.name):
            types.add(action.name)
        is_call = action.kind == "method" or (action.kind == "command" and _CMDLET.fullmatch(action.name))
        if is_call and (call := _call(document, action)):
            yield Deed(len(document.actions), Place.of(action), named_phrase("<call>"), {"call": call})


def _call(document: Document, action: Action) -> str:
    line = command_of(document, action) if any(map(is_known, action.arguments)) else ""
    if 0 < len(line) <= _LONGEST_CALL or (not line and action.kind == "method"):
        return line  # a method's bare name says too little
    return name_of(document, action)


def _patterns(document: Document) -> Iterator[Deed]:
    """They tell what it looks for: a product, a sandbox, a kind of address."""
    code = document.code.get(SUBMITTED)
    for found in islice(_COMPARISON.finditer(code.text, 0, _LONGEST_CODE), 3 * _MOST) if code else ():
        pattern, start = found[1] or found[2], found.start()
        is_quoted = code and any(first <= start < last for _, first, last in code.strings)
        if _WORD_OR_CLASS.search(pattern) and not _VARIABLE_OR_CUT.search(pattern) and not is_quoted:
            place = Place(SUBMITTED, start + 1, found.end())
            yield Deed(len(document.actions), place, named_phrase("<pattern>"), {"pattern": pattern})


def untold_imports(document: Document, deeds: Sequence[Deed]) -> Iterator[Deed]:
    """Their calls may lie in a part that was cut off or not followed."""
    told = {each.action.name for each in deeds if each.action}
    for number, action in enumerate(document.actions):
        if action.kind == "import" and action.name not in told and not action.handed_to:
            told.add(action.name)
            if purposes_of([action.name.rpartition("!")[2]]):
                values = {"calls": command_of(document, action)}
                yield Deed(number, Place.of(action), named_phrase("<declared>"), values)
