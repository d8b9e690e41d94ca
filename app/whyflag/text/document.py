"""What a text says once it is decoded. It is the same for every model."""

from dataclasses import dataclass, field
from typing import NamedTuple

from whyflag.schema import Indicator, Notice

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
    """A part of a layer that is data, and not words."""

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
    unread: list[Notice] = field(default_factory=list)  # why part of the text could not be read
    warnings: list[Notice] = field(default_factory=list)  # these have no bearing on the verdict
    code: dict[int, Code] = field(default_factory=dict)  # by layer number

    def text_of(self, layer: int) -> str:
        return self.text if layer == SUBMITTED else self.layers[layer].text
