"""What has been found so far in a text and in all the code that it runs."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from whyflag.text.actions import Action, Actions
from whyflag.text.allowance import Allowance
from whyflag.text.file_flow import File, Files, language_of_file
from whyflag.text.powershell.source import Problem, ProblemKind, Site, Source

_DEEPEST = 24  # of code that runs code. Some of those levels become no layer


class Trace:
    def __init__(self, allowance: Allowance) -> None:
        self.allowance = allowance
        self.problems: dict[Problem, None] = {}  # an ordered set
        self.sources: dict[str, Source] = {}  # by their text, so that each is read once
        self.files = Files()
        self.unread_files: dict[str, tuple[File, Site]] = {}  # written and not yet started, by their path
        self.runs_powershell = False
        self._actions: list[tuple[Source, Action]] = []
        self._numbers: dict[tuple[object, ...], int] = {}
        self._order: list[tuple[int, ...]] = []  # each action's key in the order of running
        self._starter: int | None = None
        self._prefix: tuple[int, ...] = ()
        self._starts: defaultdict[Source, list[tuple[int, int]]] = defaultdict(list)
        self._unsorted: set[Source] = set()

    def report(self, kind: ProblemKind, site: Site, language: str = "") -> None:
        # Most text that only may run is no code at all, so little is unusual in it.
        if not site.source.handed_to or kind == "too-complex":
            self.problems[Problem(kind, site._replace(end=site.start), language)] = None

    def new_source(self, text: str, parent: Site, handed_to: str = "") -> Source | None:
        """None if the limits allow no more, which is reported."""
        if parent.source.depth >= _DEEPEST or not self.allowance.take_code(len(text)):
            self.report("too-complex", parent)
            return None
        source = Source(text, parent, handed_to)
        if text not in self.sources or not source.handed_to:
            self.sources[text] = source
        return source

    def add(self, source: Source, action: Action) -> int:
        """Gives the action's number. The same action again, as in a loop, is not added."""
        action.handed_to = source.handed_to or action.handed_to
        action.started_by = self._starter
        self.files.link(action)
        key = (
            source,
            action.kind,
            action.name,
            action.start,
            action.end,
            action.arguments,
            action.origins,
            action.handed_to,
        )
        number = self._numbers.setdefault(key, len(self._actions))
        if number == len(self._actions):
            self._actions.append((source, action))
            self._order.append((*self._prefix, number))
            self._starts[source].append((action.start, number))
            self._unsorted.add(source)
        if action.handed_to != source.handed_to:  # it only shows a possible argument
            return number
        if (copy := self.files.note_copy(action, number)) and copy.pieces and language_of_file(copy.path):
            self.unread_files[copy.key] = copy, Site(source, action.start, action.end)
        return number

    def action(self, number: int) -> Action:
        return self._actions[number][1]

    @contextmanager
    def started_by(self, number: int) -> Iterator[None]:
        outer, self._starter = self._starter, number
        try:
            yield
        finally:
            self._starter = outer

    @contextmanager
    def at(self, site: Site) -> Iterator[None]:
        """For code that is read late: its actions are ordered after the last one that starts before it."""
        starts, outer = self._starts[site.source], self._prefix
        if site.source in self._unsorted:
            self._unsorted.remove(site.source)
            starts.sort()
        if place := bisect_right(starts, (site.start, len(self._actions))):
            self._prefix = self._order[starts[place - 1][1]]
        else:
            self._prefix = (*outer, -1)
        try:
            yield
        finally:
            self._prefix = outer

    def placed_actions(self) -> Actions:
        """In the order of running, each in its layer. All layers must have been made."""
        kept: dict[tuple[object, ...], int] = {}
        actions = Actions()
        numbers = [0] * len(self._actions)
        for old in sorted(range(len(self._actions)), key=self._order.__getitem__):
            source, each = self._actions[old]
            each.layer, each.start, each.end = place = source.place(each.start, each.end)
            key = (place, each.kind, each.name, each.arguments, each.origins, each.handed_to)
            numbers[old] = kept.setdefault(key, len(actions))
            if numbers[old] == len(actions):
                actions.append(each)
        for number, each in enumerate(actions):
            if each.started_by is not None:
                each.started_by = numbers[each.started_by]
            if each.uses:
                each.uses = tuple(sorted({numbers[old] for old in each.uses} - {number}))
        return actions
