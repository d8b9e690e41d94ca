"""What a text says once it is decoded. It is the same for every model."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from whyflag.schema import Indicator, Notice, OtherIndicator
from whyflag.text.actions import Action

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
    language: Literal["powershell", "command-line", "other"] = "other"  # what the text turned out to be
    spare_used: int = 0  # of the allowance that a request's texts share
    find_actions: Callable[[], list[Action]] = list

    @cached_property
    def actions(self) -> list[Action]:
        """What the code does. It is worked out when it is first asked for."""
        return self.find_actions()

    def text_of(self, layer: int) -> str:
        return self.text if layer == SUBMITTED else self.layers[layer].text
