"""Rule files, and the behaviours that their rules find in a document."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import BeforeValidator, Field, field_validator

from whyflag.behaviours.conditions import Condition, as_list
from whyflag.behaviours.event_conditions import EventCondition
from whyflag.behaviours.scene import Place, Scene, scene_of
from whyflag.behaviours.yaml_files import Strict, Versioned, YamlFile
from whyflag.schema import Behaviour, Context, Match, Severity
from whyflag.text.document import SUBMITTED, Document
from whyflag.text.positions import lines_and_columns

LIBRARY = Path(__file__).with_name("library")
GRAVE = ("high", "critical")  # these raise the verdict

_MOST_MATCHES = 8
_LONGEST_MATCH = 400
_NO_CONTEXT = Context()

Identifier = Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w.-]{0,79}$")]
Texts = Annotated[list[str], BeforeValidator(as_list)]


class Rule(Strict):
    id: Identifier
    name: str
    description: str
    severity: Annotated[Severity, BeforeValidator(lambda written: str(written).lower())]
    attack: Annotated[
        list[Annotated[str, Field(pattern=r"^T\d{4}(\.\d{3})?$")]], BeforeValidator(as_list)
    ] = []
    author: str | None = None
    replaces: Texts = []  # rules that say less, and are left out where this one matches
    parent: Texts = []  # with any of these, it holds only in an event that fits
    user: Texts = []
    event_id: list[int] = []
    hidden_task_user: Texts = []
    match: Condition
    must_match: Texts = []
    must_not_match: Texts = []

    @field_validator("match")
    @classmethod
    def _is_positive(cls, condition: Condition) -> Condition:
        if condition.subject == "not":
            raise ValueError("`not` stands only in `all`, beside another condition")
        return condition

    @cached_property
    def event(self) -> EventCondition:
        return EventCondition(
            tuple(self.parent), tuple(self.user), tuple(self.event_id), tuple(self.hidden_task_user)
        )


class _RuleFile(Versioned):
    rules: list[Rule]


class LoadedRule(NamedTuple):
    rule: Rule
    source: str  # whyflag or team
    place: str  # its file and line


class Found(NamedTuple):
    behaviour: Behaviour
    places: list[Place]  # all of them, where its `matches` are the first few


def read_rules(files: Iterable[YamlFile], source: str) -> list[LoadedRule]:
    found: dict[str, LoadedRule] = {}
    for file in files:
        for number, rule in enumerate(file.read(_RuleFile).rules):
            if rule.id in found:
                raise file.fault(["rules", number], f"{found[rule.id].place} has the id {rule.id} too")
            found[rule.id] = LoadedRule(rule, source, file.place(["rules", number]))
    return list(found.values())


class RuleSet:
    """A later rule takes the place of an earlier one with its id."""

    def __init__(self, rules: Iterable[LoadedRule]) -> None:
        self.rules = list({each.rule.id: each for each in rules}.values())
        self._by_anchor: defaultdict[str, list[int]] = defaultdict(list)
        for number, each in enumerate(self.rules):
            for anchor in each.rule.match.anchors:
                self._by_anchor[anchor].append(number)
        self._parts = frozenset(part for each in self.rules for part in each.rule.match.word_parts())

    def behaviours(self, document: Document, context: Context) -> list[Behaviour]:
        return [each.behaviour for each in self.find(document, context)]

    def find(self, document: Document, context: Context) -> list[Found]:
        """In text that only may run, only a grave one counts."""
        found = _matches(self._likely(scene := scene_of(document)), scene, context)
        # A grave one always stays, or an exception for another could hide it.
        replaced = {name for each, _ in found for name in each.rule.replaces}
        behaviours = [
            Found(_behaviour(document, each, places), places)
            for each, places in found
            if each.rule.id not in replaced or each.rule.severity in GRAVE
        ]
        if handed := {Place.of(each): each.handed_to for each in document.actions if each.handed_to}:
            ids = {each.behaviour.id for each in behaviours}
            likely = self._likely(scene := scene_of(document, with_may_run=True))
            grave = [each for each in likely if each.rule.severity in GRAVE and each.rule.id not in ids]
            for each, places in _matches(grave, scene, context):
                if loose := [place for place in places if place in handed]:
                    behaviours.append(Found(_behaviour(document, each, places, handed[loose[0]]), places))
        return behaviours

    def matches_in_what_runs(self, document: Document) -> list[tuple[Rule, list[Place]]]:
        """Every place of every rule, whatever it replaces."""
        scene = scene_of(document)
        return [(each.rule, places) for each, places in _matches(self._likely(scene), scene, _NO_CONTEXT)]

    def _likely(self, scene: Scene) -> list[LoadedRule]:
        """No other rule can match."""
        scene.vocabulary.look_for(self._parts)
        anchors = self._by_anchor.keys() & scene.vocabulary.anchors
        numbers = set[int]().union(*map(self._by_anchor.__getitem__, anchors))
        return [self.rules[number] for number in sorted(numbers)]


def _matches(rules: list[LoadedRule], scene: Scene, context: Context) -> list[tuple[LoadedRule, list[Place]]]:
    return [
        (each, places)
        for each in rules
        if each.rule.event.holds(context) and (places := each.rule.match.places(scene))
    ]


def _behaviour(
    document: Document, loaded: LoadedRule, places: list[Place], handed_to: str | None = None
) -> Behaviour:
    rule = loaded.rule
    return Behaviour(
        id=rule.id,
        name=rule.name,
        severity=rule.severity,
        attack=rule.attack,
        description=rule.description,
        matches=matches_at(document, places),
        source=loaded.source,
        author=rule.author,
        is_decisive=rule.severity in GRAVE,
        may_run=handed_to and f"The text {handed_to}.",
    )


def matches_at(document: Document, places: Sequence[Place]) -> list[Match]:
    """The first few, less those that lie inside another."""
    kept: list[Place] = []
    for place in sorted(set(places), key=lambda each: (each.layer, each.start, -each.end)):
        if not kept or kept[-1].layer != place.layer or place.end > kept[-1].end:
            kept.append(place)
    matches = []
    for place in kept[:_MOST_MATCHES]:
        layer, start, end = place.layer, place.start, min(place.end, place.start + _LONGEST_MATCH)
        text = document.text_of(layer)
        line, column = lines_and_columns(text, [start])[start]
        number = None if layer == SUBMITTED else layer
        matches.append(
            Match(layer=number, start=start, end=end, line=line, column=column, text=text[start:end])
        )
    return matches
