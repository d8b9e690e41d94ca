"""What every tokenizer returns."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from whyflag.schema import Notice
from whyflag.text.document import DecodedLayer, Document

Integers = NDArray[np.int32]


@dataclass(frozen=True)
class Tokens:
    """Token j reads as `keys[index[j]]`, and lies at [starts[j], ends[j]) of the layer `layer[j]`."""

    keys: list[str]
    readable: NDArray[np.bool_]  # for each key, whether it means something alone, as punctuation does not
    index: Integers
    starts: Integers
    ends: Integers
    layer: Integers
    layers: list[DecodedLayer] = field(default_factory=list)
    # For each layer, the token that stands for its encoded region. The layer's own tokens follow it.
    anchors: list[int] = field(default_factory=list)
    unread: list[Notice] = field(default_factory=list)  # why the tokens stop before the document does
    is_code: bool = False

    def __len__(self) -> int:
        return len(self.index)

    def in_order(self) -> list[str]:
        return [self.keys[key] for key in self.index.tolist()]

    def without(self, positions: NDArray[np.int64]) -> "Tokens":
        """The positions ascend, and none is an anchor."""
        return replace(
            self,
            index=np.delete(self.index, positions),
            starts=np.delete(self.starts, positions),
            ends=np.delete(self.ends, positions),
            layer=np.delete(self.layer, positions),
            anchors=(self.anchors - positions.searchsorted(self.anchors)).tolist(),
        )

    def layer_anchored_at(self, position: int) -> int | None:
        number = bisect_left(self.anchors, position)
        return number if number < len(self.anchors) and self.anchors[number] == position else None

    def extent(self, first: int, last: int) -> tuple[int, int]:
        """Where these tokens lie in their layer. An anchor stands for all that its layer was made of."""
        if first == last and (anchored := self.layer_anchored_at(first)) is not None:
            return self.layers[anchored].start, self.layers[anchored].end
        return int(self.starts[first]), int(self.ends[last])

    def region(self, layer: int) -> range:
        """The positions of a layer's anchor, its tokens, and those of the layers inside it."""
        anchor = self.anchors[layer]
        is_outside = self.layer[anchor + 1 :] <= self.layers[layer].parent
        return range(anchor, anchor + 1 + int(is_outside.argmax()) if is_outside.any() else len(self))


@dataclass(frozen=True)
class Words(Tokens):
    """A custom detector's."""

    ids: list[tuple[int, ...]] = field(default_factory=list)  # for each key


class Tokenizer(Protocol):
    language: str  # of the documents that it reads
    version: int  # fixes how a document's words become tokens and features

    def tokenize(self, document: Document) -> Tokens: ...


class FeatureTokenizer(Tokenizer, Protocol):
    def features(self, key: str) -> Iterable[str]:
        """The parts whose vectors add up to a token's embedding, the key itself first."""
