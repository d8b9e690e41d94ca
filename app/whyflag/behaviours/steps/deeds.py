"""Goes through the actions once, and keeps those that a phrase fits, each with the deeds that it uses."""

import re
from collections.abc import Mapping, Sequence

from whyflag.behaviours.scene import Place
from whyflag.behaviours.steps.drafts import IN_SCRIPT, Deed
from whyflag.behaviours.steps.values import can_be_path, command_of, has_ending, is_known
from whyflag.behaviours.steps.wording import Phrase, first_fitting, named_phrase, phrases_for
from whyflag.text.actions import UNKNOWN_PART, Action
from whyflag.text.document import SCRIPT_LANGUAGES, SUBMITTED, Document

_MOST_SOURCES = 4  # the latest, which keeps the work linear
_MAKERS = ("fetches", "connects", "writes", "loads")  # of something that a later step can use
_FILLERS = {".write", ".copyto", ".addscript", ".loadxml"}  # what they are given stays in their object
_SHELL = re.compile(r"(?:.*[\\/])?(?:powershell|pwsh|cmd)(?:\.exe)?(?:[\"' ].*)?", re.IGNORECASE | re.DOTALL)
_NEAR = 8  # characters, as between a text and the command that it is piped to
_LONGEST_CODE = 4000
_SAME_START = 4  # actions, at most
_DOCUMENT = re.compile(
    r"\.(?:pdf|docx?|xlsx?|pptx?|rtf|txt|jpe?g|png|gif|bmp|mp[34]|html?|csv|log)\Z", re.IGNORECASE
)
_SCRIPT_HOSTS = ("wscript", "cscript")
_NOWHERE = {"nul", "$null", "con"}


def deeds_in(document: Document, rules: Mapping[int, Sequence[str]]) -> dict[int, Deed]:
    """By the number of their actions, of which a deed can have several. So are the `rules` that match."""
    walk = _Walk(document, rules)
    for number, action in enumerate(document.actions):
        walk.take(number, action)
    return walk.deeds


class _Walk:
    def __init__(self, document: Document, rules: Mapping[int, Sequence[str]]) -> None:
        self._document, self._rules = document, rules
        self.deeds: dict[int, Deed] = {}
        self._flows: dict[int, list[Deed]] = {}  # what each action's result comes from
        self._holders: dict[int, Deed] = {}  # of the commands that an action is given
        self._files: dict[str, Deed] = {}  # by their whole path
        self._last: Deed | None = None
        self._imports: set[str] = set()
        self._roles: set[str] = set()  # of the deeds so far that bring in code

    def take(self, number: int, action: Action) -> None:
        flows, rules = self._flows, self._rules.get(number, ())
        sources = [d for each in action.uses for d in flows.get(each, ())] if flows and action.uses else []
        if sources:
            flows[number] = sources = _latest(sources)
            if action.name in _FILLERS:
                flows |= dict.fromkeys(self._objects(action), sources)
        if holder := None if action.started_by is None else self._holders.get(action.started_by):
            self._holders[number] = holder
        if action.kind == "import":
            self._imports.add(action.name.rpartition("!")[2])
        elif action.name == "add-type" and any("(" in each for each in action.arguments):
            self._roles.add("compiles")
        last = self._last
        if last and number - last.position <= _SAME_START and _is_same_start(self._document, last, number):
            _add_sources(last, sources)
            self.deeds[number] = last
        elif action.kind == "run" and _is_run_of_file(self._document, number):
            return
        elif (phrases := phrases_for(action, bool(rules), bool(self._roles))) and (
            found := first_fitting(phrases, number, self._document, rules, self._roles)
        ):
            deed = self._deed(number, *found)
            deed.sources, deed.holder = sources, holder
            if _is_worth_telling(self._document, deed, bool(rules)) and not self._is_bare_import(deed):
                self._keep(number, action, deed)
        elif holder and rules:
            words = command_of(self._document, action)
            self.deeds[number] = Deed(number, Place.of(action), words=words, holder=holder)

    def _deed(self, number: int, phrase: Phrase, values: dict[str, str]) -> Deed:
        if has_guessed_arguments(self._document, self._document.actions[number]):
            values.pop("arguments", None)
        if "program" in values and "//" not in values.get("arguments", "//"):  # the rest is the payload
            del values["arguments"]
        if phrase.role == "starts" and _DOCUMENT.search(values.get("path", "")[-6:]):
            phrase = named_phrase("<document>")
        return Deed(number, self._place_of(number), phrase, values)

    def _is_bare_import(self, deed: Deed) -> bool:
        """The call of a declared function adds nothing to its declaration, but for a file or an address."""
        action = deed.action
        if not action or action.kind != "method" or action.name.rpartition(":")[2] not in self._imports:
            return False
        return not any(has_ending(each) and each[-1].isalpha() for each in action.arguments)

    def _keep(self, number: int, action: Action, deed: Deed) -> None:
        self.deeds[number] = self._last = deed
        path = deed.values.get("path", "")
        if not deed.sources and (maker := self._files.get(deed.own_file.lower())):
            deed.sources = [maker]
        if deed.role in ("fetches", "writes") and not deed.mood and is_known(path):
            self._files[path.lower()] = deed
        if deed.role in _MAKERS:
            # It does not use a file that it writes over.
            deed.sources = [each for each in deed.sources if not path or each.values.get("path") != path]
            self._flows[number] = [deed]
        if deed.phrase and deed.phrase.fills_object:
            self.deeds |= {each: deed for each in self._objects(action) if each not in self.deeds}
            self._flows |= {each: [deed] for each in self._objects(action)}
        if deed.role == "schedules":
            self._holders.setdefault(number, deed)
        elif deed.role == "loads" or (deed.role == "runs" and deed.sources):
            self._roles.add(deed.role)

    def _objects(self, action: Action) -> list[int]:
        return [each for each in action.uses[:_MOST_SOURCES] if self._document.actions[each].kind == "type"]

    def _place_of(self, number: int) -> Place:
        """A `run` stands at the text that is run, and its step takes in the command that runs it."""
        action, before = self._document.actions[number], self._document.actions[number - 1]
        is_near = before.start <= action.end + _NEAR and action.start <= before.end + _NEAR
        if (
            action.kind == "run"
            and before.name == "invoke-expression"
            and before.layer == action.layer
            and is_near
        ):
            return Place(action.layer, min(action.start, before.start), max(action.end, before.end), action)
        return Place.of(action)


def _latest(deeds: list[Deed]) -> list[Deed]:
    return list(dict.fromkeys(deeds))[-_MOST_SOURCES:]


def _add_sources(start: Deed, sources: list[Deed]) -> None:
    start.sources = _latest([*start.sources, *sources])
    path = start.values.get("path", "")
    for made in (each.values.get("path", "") for each in sources):
        if path.startswith(f"{UNKNOWN_PART}\\") and made.endswith(path[1:]):  # its folder was lost on the way
            start.values["path"] = made


def lies_in(document: Document, inner: Place, place: Place) -> bool:
    layer, start, end = inner.layer, inner.start, inner.end
    while layer not in (place.layer, SUBMITTED):
        region = document.layers[layer]
        layer, start, end = region.parent, region.start, region.end
    return layer == place.layer and place.start <= start and end <= place.end


def _is_run_of_file(document: Document, number: int) -> bool:
    """The start of a script whose code is not known is a `run` too, whatever its language."""
    return document.actions[number].kind == "run" and document.actions[number - 1].kind == "start"


def _is_same_start(document: Document, earlier: Deed, number: int) -> bool:
    """One start is several actions: of Start-Process, of the program, and of a file that the text made."""
    action = document.actions[number]
    if earlier.role not in ("starts", "opens") or not earlier.action:
        return False
    if action.kind not in ("command", "start"):
        return _is_run_of_file(document, number)
    said = earlier.values.get("path", "")
    if action.kind == "start":
        said += earlier.values.get("arguments", "")
    elif action.name == earlier.action.name:  # the next round of a loop
        return False
    is_named = action.name in said.lower() or not is_known(action.name) or UNKNOWN_PART in said[-10:]
    return is_named and lies_in(document, Place.of(action), earlier.place)


def _is_worth_telling(document: Document, deed: Deed, is_matched: bool) -> bool:
    path = deed.values.get("path", "")
    if deed.role == "starts" and deed.action and deed.action.kind == "command" and _SHELL.fullmatch(path):
        return False  # what the shell is given has its own actions
    if path.lower() in _NOWHERE or path.isdigit() or (deed.role == "writes" and not can_be_path(path)):
        return False
    if path[:1] in ("-", "\ufffd") or (deed.handed_to and _is_stray(deed)):
        return False
    if is_matched or "://" in deed.values.get("url", ""):
        return True
    if document.language not in SCRIPT_LANGUAGES:  # in another language, `del a` deletes no file
        return deed.place.layer != SUBMITTED and document.language == "unknown" and not deed.handed_to
    if not deed.handed_to:
        return True
    # Most text that only may run is no code at all, and the bare path of a program is more often a value.
    if deed.role == "starts" and path.lower().endswith(".exe") and "arguments" not in deed.values:
        return False
    return deed.handed_to.endswith(IN_SCRIPT)


def _is_stray(deed: Deed) -> bool:
    """Other languages and prose, read as commands, seem to write after each `>` and to start each name."""
    if deed.role == "writes":
        return not has_ending(deed.values.get("path", ""))
    if deed.role != "starts":
        return False
    if (path := deed.values.get("path", "")) in _SCRIPT_HOSTS:
        return not has_ending(deed.values.get("arguments", ""))
    return not can_be_path(path)


def has_guessed_arguments(document: Document, action: Action) -> bool:
    """In text that only may run, a program is tried with the other values that go where its name goes."""
    program = action.program or (action.name if action.name in _SCRIPT_HOSTS else "")
    if not (action.handed_to and program and action.arguments):
        return False
    code = document.text_of(action.layer)[action.start : min(action.end, action.start + _LONGEST_CODE)]
    given = f"{program[-4:]} {action.arguments[0]}".lower()
    return given not in code.replace('"', "").replace("'", "").lower().replace("script.exe", "script")
