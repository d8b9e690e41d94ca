"""A document's actions, arranged for many conditions to look at."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate

from whyflag.behaviours.patterns import Pattern, Vocabulary, plain_number, with_short_hives
from whyflag.schema import Match
from whyflag.text.actions import UNKNOWN_PART, Action, Actions
from whyflag.text.document import SUBMITTED, Document
from whyflag.text.positions import lines_and_columns

Seen = tuple[Action, str]  # with its arguments as one line, in lower case

RARE_KINDS = ("run", "start", "layer")  # so that having one serves as an anchor

_VARIABLE = re.compile(r"\$\{[^}]{1,200}+\}")  # its name says nothing about its value
_ADDRESS = re.compile(r"\b(https?|ftp)://([\w.-]{1,253}+)(?=[:/?\s]|$)")
_WORD = re.compile(r"[^\W_]++")
_LONGEST_WRITTEN = 1000


@dataclass(frozen=True, slots=True)
class Place:
    layer: int
    start: int
    end: int
    action: Action | None = field(default=None, compare=False)  # several can share a place

    @classmethod
    def of(cls, action: Action) -> "Place":
        return cls(action.layer, action.start, action.end, action)

    @classmethod
    def of_match(cls, match: Match) -> "Place":
        return cls(SUBMITTED if match.layer is None else match.layer, match.start, match.end)


def anchor_of_kind(kind: str) -> str:
    return f"has a {kind}"


def scene_of(document: Document, *, with_may_run: bool = False) -> "Scene":
    """A document has one of each, so the live rules and a bundle's copy of them share their work."""
    scenes = document.actions.arranged if isinstance(document.actions, Actions) else {}
    if with_may_run not in scenes:
        # With a list of its own: a circle of references would keep a large document alive.
        scenes[with_may_run] = Scene(replace(document, actions=list(document.actions)), with_may_run)
    scene: Scene = scenes[with_may_run]
    return scene


class Scene:
    def __init__(self, document: Document, with_may_run: bool) -> None:
        self.document = document
        self.matched: dict[str, list[Place]] = {}  # by the condition, as it is written
        self._by_name: defaultdict[str, defaultdict[str, list[Seen]]] = defaultdict(lambda: defaultdict(list))
        self._active: defaultdict[str, list[Action]] = defaultdict(list)  # by their name and arguments
        texts: set[str] = set()
        for action in document.actions:
            if action.handed_to and not with_may_run:
                continue
            line = _line_of(action)
            self._by_name[action.kind][action.name].append((action, line))
            texts.update((action.name, line), action.origins)
            if not action.is_passive:
                self._active[f"{action.name} {line}"].append(action)
        self.vocabulary = Vocabulary(texts)
        kinds = [*self._by_name, "layer"] if document.layers else self._by_name
        self.vocabulary.anchors.update(map(anchor_of_kind, kinds))

    def named(self, kind: str, names: Pattern) -> list[Seen]:
        by_name, terms = self._by_name[kind], names.terms_in(self.vocabulary)
        likely = {name for term in terms for name in by_name if term in name}
        ordered = filter(likely.__contains__, by_name) if len(likely) > 1 else likely
        return [each for name in ordered if names.is_name(name) for each in by_name[name]]

    def using(self, pattern: Pattern) -> list[Seen]:
        """Those that do more than print or compare, and have the pattern in their name or arguments."""
        terms = pattern.terms_in(self.vocabulary)
        lines = dict.fromkeys(line for term in sorted(terms) for line in self._active if term in line)
        return [(each, line) for line in lines if pattern.is_in(line) for each in self._active[line]]

    def inside(self, places: Sequence[Place], outer: Sequence[Place]) -> list[Place]:
        """Those that lie in one of `outer`, or in a layer that does."""
        ordered = sorted((each.layer, each.start, each.end) for each in outer)
        furthest = list(accumulate(((layer, end) for layer, _, end in ordered), max))

        def is_inside(place: Place) -> bool:
            before = bisect_right(ordered, (place.layer, place.start), key=lambda each: each[:2])
            if before and furthest[before - 1] >= (place.layer, place.end):
                return True
            if place.layer == SUBMITTED:
                return False
            layer = self.document.layers[place.layer]
            return is_inside(Place(layer.parent, layer.start, layer.end))

        return list(filter(is_inside, places))

    def fed_by(self, places: Sequence[Place], sources: Sequence[Place]) -> list[Place]:
        """Those that use a result or a file of one of `sources`, at any remove, each after its source."""
        if not sources:
            return []
        wanted, starts = ({(each.layer, each.start, each.end) for each in own} for own in (places, sources))
        found: list[Place] = []
        reached: dict[int, Place] = {}  # by an action's number, the source that reaches it
        for number, action in enumerate(self.document.actions):
            extent = action.layer, action.start, action.end
            if not reached.keys().isdisjoint(action.uses):
                source = reached[number] = next(reached[each] for each in action.uses if each in reached)
                if extent in wanted:
                    found += [source, Place.of(action)]
            elif extent in starts:
                reached[number] = Place.of(action)
        return found

    def as_written(self, action: Action) -> str:
        end = min(action.end, action.start + _LONGEST_WRITTEN)
        return self.document.text_of(action.layer)[action.start : end].lower()

    def hides_address(self, line: str) -> bool:
        """Whether it has an address whose scheme, or a word of whose domain, is not in the submitted text."""
        return any(
            not self._spelt.issuperset([scheme, *_WORD.findall(" ".join(host.split(".")[-2:]))])
            for scheme, host in _ADDRESS.findall(line)
        )

    @cached_property
    def _spelt(self) -> set[str]:
        text = self.document.text.lower()
        return {*_WORD.findall(text), *re.findall(r"https?|ftp", text)}

    def lines(self, places: Sequence[Place]) -> list[int]:
        """In the submitted text, where a layer lies at its source."""
        starts = [self.document.placed_in_text(each.layer, each.start, each.end)[0] for each in places]
        found = lines_and_columns(self.document.text, set(starts))
        return [found[start][0] for start in starts]


def _line_of(action: Action) -> str:
    line = " ".join([plain_number(each) if each[:1] == "0" else each for each in action.arguments])
    line = _VARIABLE.sub(UNKNOWN_PART, line) if "${" in line else line
    return with_short_hives(line.lower().replace("\n", " "))
