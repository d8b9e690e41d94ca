"""What a text says once it is decoded. It is the same for every model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from whyflag.schema import AppliedException, Behaviour, Indicator, Notice, OtherIndicator
from whyflag.text.actions import Action, Actions, Wanted

SUBMITTED = -1  # the layer number of the submitted text itself


@dataclass(frozen=True, slots=True)
class DecodedLayer:
    """Text decoded from [start, end) of the layer `parent`."""

    kind: str
    parent: int
    start: int
    end: int
    text: str


class EncodedRegion(NamedTuple):
    """A part of a layer that is data, and not words. An empty one marks where a computed layer is read."""

    kind: str
    start: int
    end: int
    layer: int | None  # the layer that it decodes to, if it holds text


class Code(NamedTuple):
    """A layer as a tokenizer should read it: at the same offsets, with blanks where nothing runs."""

    text: str
    regions: list[EncodedRegion]
    computed: Sequence[str] = ()  # every text that it computes, also those that are no layer
    executed: Sequence[str] = ()  # those of them that it runs
    strings: Sequence[tuple[str, int, int]] = ()  # the kind, start and end of each string literal


def _no_text(_: "Document") -> str:
    return ""


def _no_actions(*_: object) -> Actions:
    return Actions([], is_complete=True)


@dataclass(frozen=True)
class Document:
    text: str
    layers: list[DecodedLayer] = field(default_factory=list)  # each is followed by those inside it
    indicators: list[Indicator] = field(default_factory=list)
    other_indicators: list[OtherIndicator] = field(default_factory=list)
    unread: list[Notice] = field(default_factory=list)  # why part of the text could not be read
    downloaded: list[Notice] = field(default_factory=list)  # where it runs code that it would download
    warnings: list[Notice] = field(default_factory=list)  # these have no bearing on the verdict
    code: dict[int, Code] = field(default_factory=dict)  # by layer number
    language: Literal["powershell", "command-line", "other", "plain"] = "plain"  # what it turned out to be
    spare_used: int = 0  # of the allowance that a request's texts share
    is_command_line: bool = False  # also if it starts PowerShell
    has_code: bool = True
    searchable_text: Callable[["Document"], str] = _no_text  # it needs `code`
    find_actions: Callable[["Document", Wanted], Actions] = _no_actions
    # Empty until rules have been matched against it.
    behaviours: list[Behaviour] = field(default_factory=list)
    exceptions: list[AppliedException] = field(default_factory=list)

    @cached_property
    def actions(self) -> list[Action]:
        """All that the code does. This parses every line, which takes longer than finding the layers."""
        return self.find_actions(self, Wanted(None)).found

    def placed_in_text(self, layer: int, start: int, end: int) -> tuple[int, int]:
        """The part of the submitted text that an extent of a layer comes from."""
        while layer != SUBMITTED:
            region = self.layers[layer]
            layer, start, end = region.parent, region.start, region.end
        return start, end

    def text_of(self, layer: int) -> str:
        return self.text if layer == SUBMITTED else self.layers[layer].text
