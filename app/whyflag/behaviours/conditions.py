"""A rule's `match`: its shape in YAML, what it needs of a document, and where it holds."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Annotated, Any, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, model_validator

from whyflag.behaviours.patterns import PART, Pattern, rarity
from whyflag.behaviours.scene import RARE_KINDS, Place, Scene, anchor_of_kind
from whyflag.text.actions import Action, ActionKind

_SUBJECTS = (*get_args(ActionKind), "uses", "registry", "layer")
_GROUPS = ("all", "any", "not")
_RELATIONS = ["source", "inside"]
_OF_AN_ACTION = ["with", "without", "from", "path", "written", "unwritten", "hides_address", *_RELATIONS]
_OF_OTHERS = {"all": ["within"], "any": ["at_least", *_RELATIONS], "not": [], "layer": []}

_shared_pattern = lru_cache(maxsize=4096)(Pattern)  # a bundle has most of the shipped rules too


def _pattern(written: object) -> Pattern:
    """A list is a way to write many alternatives."""
    parts = written if isinstance(written, list) else [written]
    if not parts or not all(isinstance(each, str) for each in parts):
        raise ValueError("give a pattern, or a list of alternatives")
    return _shared_pattern("|".join(map(str, parts)))


def as_list(written: object) -> object:
    return [written] if isinstance(written, str) else written


Written = Annotated[Pattern, PlainValidator(_pattern)]


class Condition(BaseModel):
    """One subject with its filters, or one group of further conditions. docs/rules.md describes them."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    as_written: str  # equal conditions have the same, and are matched once
    subject: str
    names: Written | None = None
    with_: Annotated[list[Written], BeforeValidator(as_list)] = Field([], alias="with")
    without: Written | None = None
    from_: Written | None = Field(None, alias="from")
    path: Written | None = None
    written: Written | None = None
    unwritten: Written | None = None
    hides_address: bool = False
    source: "Condition | None" = None
    inside: "Condition | None" = None
    parts: list["Condition"] = []
    within: int | None = Field(None, ge=0)
    at_least: int = Field(1, gt=0)

    @model_validator(mode="before")
    @classmethod
    def _name_the_subject(cls, written: Any) -> Any:
        keys = [key for key in written if key in (*_SUBJECTS, *_GROUPS)] if isinstance(written, dict) else []
        if len(keys) != 1:
            raise ValueError(f"a condition has exactly one of: {', '.join((*_SUBJECTS, *_GROUPS))}")
        rest, (key,) = dict(written), keys
        value = rest.pop(key)
        if unknown := [each for each in rest if each not in _OF_OTHERS.get(key, _OF_AN_ACTION)]:
            raise ValueError(f"`{unknown[0]}` does not go with `{key}`")
        own = {"parts": [value] if key == "not" else value} if key in _GROUPS else {"names": value}
        return {"as_written": repr(written), "subject": key, **own, **rest}

    @model_validator(mode="after")
    def _check_the_parts(self) -> Self:
        negated = [each.subject == "not" for each in self.parts]
        if self.subject in _GROUPS and (all(negated) or (self.subject != "all" and any(negated))):
            raise ValueError("a group needs conditions, and `not` stands only in `all`, beside another")
        if any(each and each.subject == "not" for each in (self.source, self.inside)):
            raise ValueError("`not` stands only in `all`, beside another condition")
        return self

    @cached_property
    def _required(self) -> list[Pattern]:
        return [each for each in (self.names, *self.with_, self.from_) if each is not None]

    @cached_property
    def _needs(self) -> list[frozenset[str]]:
        """Where it holds, a scene has an anchor from each of these."""
        if self.subject == "not":
            return []
        if self.subject == "any":
            needs = [frozenset[str]().union(*(each.anchors for each in self.parts))]
        else:
            needs = [own for each in self.parts for own in each._needs]
        if self.subject != "layer":  # the kinds of layers are not in a vocabulary
            needs += [each.anchors for each in self._required]
        if self.subject in RARE_KINDS:
            needs.append(frozenset([anchor_of_kind(self.subject)]))
        return needs + [own for each in (self.source, self.inside) if each for own in each._needs]

    @cached_property
    def anchors(self) -> frozenset[str]:
        """The need that the fewest scenes meet."""
        return max(self._needs, key=lambda anchors: min(map(rarity, anchors)))

    def word_parts(self) -> Iterator[str]:
        """Those that a vocabulary must have looked for, before this is matched."""
        yield from (each[1:] for own in self._required for each in own.anchors if each[0] == PART)
        for each in filter(None, (*self.parts, self.source, self.inside)):
            yield from each.word_parts()

    def places(self, scene: Scene) -> list[Place]:
        """Where it holds. None at all means that it does not."""
        if (found := scene.matched.get(self.as_written)) is None:
            is_ruled_out = any(map(scene.vocabulary.anchors.isdisjoint, self._needs))
            found = scene.matched[self.as_written] = [] if is_ruled_out else self._related_places(scene)
        return found

    def _related_places(self, scene: Scene) -> list[Place]:
        found = self._own_places(scene)
        if found and self.inside:
            found = scene.inside(found, self.inside.places(scene))
        if found and self.source:
            found = scene.fed_by(found, self.source.places(scene))
        return found

    def _own_places(self, scene: Scene) -> list[Place]:
        if self.subject == "any":
            found = list(filter(None, (each.places(scene) for each in self.parts)))
            return [place for own in found for place in own] if len(found) >= self.at_least else []
        if self.subject == "all":
            return self._places_of_all(scene)
        assert self.names is not None
        if self.subject == "layer":
            layers = scene.document.layers
            return [
                Place(each.parent, each.start, each.end) for each in layers if self.names.is_name(each.kind)
            ]
        if self.subject in ("uses", "registry"):
            named = [
                pair for pair in scene.using(self.names) if self.subject == "uses" or pair[0].writes_registry
            ]
        else:
            named = scene.named(self.subject, self.names)
        if not named or not all(each.terms_in(scene.vocabulary) for each in self._required[1:]):
            return []
        return [Place.of(each) for each, line in named if self._passes(each, line, scene)]

    def _passes(self, action: Action, line: str, scene: Scene) -> bool:
        return (
            all(each.is_in(line) for each in self.with_)
            and not (self.without and self.without.is_in(line))
            and (self.from_ is None or any(map(self.from_.is_name, action.origins)))
            and (self.path is None or self.path.is_in(action.program.lower()))
            and (self.written is None or self.written.is_in(scene.as_written(action)))
            and not (self.unwritten and self.unwritten.is_in(scene.as_written(action)))
            and (not self.hides_address or scene.hides_address(line))
        )

    def _places_of_all(self, scene: Scene) -> list[Place]:
        wanted = []
        for part in self.parts:
            if part.subject != "not":
                wanted.append(part.places(scene))
                if not wanted[-1]:
                    return []
        unwanted = [
            place for each in self.parts if each.subject == "not" for place in each.parts[0].places(scene)
        ]
        if self.within is None:
            return [] if unwanted else [place for own in wanted for place in own]

        def is_near(line: int, lines: list[int]) -> bool:
            place = bisect_left(lines, line - within)
            return place < len(lines) and lines[place] <= line + within

        within, lines = self.within, [scene.lines(own) for own in wanted]
        others, against = [sorted(own) for own in lines[1:]], sorted(scene.lines(unwanted))
        centres = sorted(
            line
            for line in lines[0]
            if all(is_near(line, own) for own in others) and not is_near(line, against)
        )
        return [
            place
            for own, own_lines in zip(wanted, lines, strict=True)
            for place, line in zip(own, own_lines, strict=True)
            if is_near(line, centres)
        ]
