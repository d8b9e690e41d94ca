"""Matches Sigma rules against a text and its layers, and tells which characters matched."""

import ntpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from whyflag.behaviours.conditions import Place
from whyflag.behaviours.rules import matches_at
from whyflag.schema import Behaviour, Context
from whyflag.text.document import SUBMITTED, Document
from whyflag.text.positions import lower_case
from whyflag.text.windows.arguments import split_arguments

TEXT = "text"  # the field that holds the script or the command line

_MOST_LAYERS = 500
_SECONDS_PER_EXPRESSION = 1.0

Extents = list[tuple[int, int]]
Event = dict[str, tuple[str, str]]  # each field as it is, and in lower case


class Wildcard(NamedTuple):
    """Pieces that follow each other with any text between. An empty first or last one stands for a `*`."""

    field: str
    pieces: tuple[str, ...]

    def find(self, event: Event) -> Extents | None:
        if self.field not in event:
            return None
        text, (first, *middle) = event[self.field][1], self.pieces
        if not middle:
            return self._own([(0, len(text))]) if text == first else None
        last = middle.pop()
        position, limit = len(first), len(text) - len(last)
        if position > limit or not (text.startswith(first) and text.endswith(last)):
            return None
        extents = [(0, position), (limit, len(text))]
        for piece in middle:
            if (start := text.find(piece, position, limit)) < 0:
                return None
            extents.append((start, position := start + len(piece)))
        return self._own(extents)

    def _own(self, extents: Extents) -> Extents:
        return [each for each in extents if each[0] < each[1]] if self.field == TEXT else []


class Expression(NamedTuple):
    field: str
    pattern: Any  # of the `regex` module, which has a time limit

    def find(self, event: Event) -> Extents | None:
        if self.field not in event:
            return None
        found = self.pattern.search(event[self.field][0], timeout=_SECONDS_PER_EXPRESSION)
        return None if found is None else [found.span()] * (self.field == TEXT and bool(found[0]))


class Group(NamedTuple):
    operator: Literal["and", "or", "not"]
    parts: tuple["Test", ...]

    def find(self, event: Event) -> Extents | None:
        """The extents of the text that made it hold; None if it does not hold."""
        if self.operator == "not":
            return [] if self.parts[0].find(event) is None else None
        extents = None if self.operator == "or" else Extents()
        for part in self.parts:
            if (own := part.find(event)) is not None:
                extents = (extents or []) + own
            elif self.operator == "and":
                return None
        return extents


Test = Wildcard | Expression | Group


class SigmaRule(NamedTuple):
    behaviour: Behaviour  # with no matches
    is_for_command_lines: bool
    test: Test


@dataclass(frozen=True)
class SigmaRules:
    rules: list[SigmaRule] = field(default_factory=list)
    unsupported: list[str] = field(default_factory=list)
    digest: str = ""

    def behaviours(self, document: Document, context: Context) -> tuple[list[Behaviour], bool]:
        """Also whether every rule was tried on every layer."""
        if not self.rules:
            return [], True
        events, found = list(_events(document, context)), []
        is_complete = len(document.layers) <= _MOST_LAYERS
        for behaviour, is_for_command_lines, test in self.rules:
            if is_for_command_lines and not document.is_command_line:
                continue
            try:
                hits = [
                    (layer, extents) for layer, event in events if (extents := test.find(event)) is not None
                ]
            except TimeoutError:
                hits, is_complete = [], False
            if hits:
                places = [Place(layer, *extent) for layer, extents in hits for extent in extents]
                whole = Place(hits[0][0], 0, len(document.text_of(hits[0][0])))
                found.append(
                    behaviour.model_copy(update={"matches": matches_at(document, places or [whole])})
                )
        return found, is_complete


def _events(document: Document, context: Context) -> Iterator[tuple[int, Event]]:
    """Each layer stands in the place of the text in turn."""
    fields = context.model_dump(include={"host", "user", "path", "image", "parent"})
    shared = {name: (value, value.lower()) for name, value in fields.items() if value}
    for layer in range(SUBMITTED, min(len(document.layers), _MOST_LAYERS)):
        text = document.text_of(layer)
        event = shared | {TEXT: (text, lower_case(text))}
        starts_a_program = not context.image if layer == SUBMITTED else document.layers[layer].kind == "cmd"
        if document.is_command_line and starts_a_program:
            image = _image_of(text)
            shared = shared | {"image": (image, image.lower())} if layer == SUBMITTED else shared
            event["image"] = image, image.lower()
        yield layer, event


def _image_of(command_line: str) -> str:
    program = next((each.text for each in split_arguments(command_line[:2000].lstrip())), "")
    return "\\" * ("\\" not in program) + program + ".exe" * (not ntpath.splitext(program)[1])
