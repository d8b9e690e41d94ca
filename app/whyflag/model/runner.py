"""What `StackedEngine` asks of a runtime. closed_form.py defines the pass and names the shapes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from whyflag.model.embedding import Floats
from whyflag.model.engine import Positions
from whyflag.model.packing import Packed, Segment, pack

NORM, CONTRIBUTION, AGREEMENT, INTEGRATED = range(4)  # the rows of a result's `values`


class Peaks(NamedTuple):
    logits: Floats  # [B, M, C]
    peaks: Floats  # [B, M * F]
    starts: Positions  # [B, M * F] where in its text each peak's window starts


class Touched(NamedTuple):
    """One text's tokens that lie under the detector's peaks, in text order."""

    logits: Floats  # [M, C]
    positions: Positions  # [n]
    values: Floats  # [4, n]


class Runner(Protocol):
    name: str

    def classify(self, segments: Sequence[Segment]) -> Peaks: ...

    def differentiate(self, segments: Sequence[Segment], targets: Sequence[int]) -> list[Touched]: ...


class PackedRunner(ABC):
    """For a runtime that takes a whole batch in one pass."""

    @abstractmethod
    def run_forward(self, packed: Packed, texts: int) -> Sequence[np.ndarray]:
        """The pass's logits, peaks and starts."""

    @abstractmethod
    def run_whole(self, packed: Packed, targets: Positions) -> Sequence[np.ndarray]:
        """The pass's logits, touched and values."""

    def classify(self, segments: Sequence[Segment]) -> Peaks:
        packed = pack(segments)
        logits, peaks, starts = self.run_forward(packed, len(segments))
        return Peaks(logits, peaks, packed.positions[starts])

    def differentiate(self, segments: Sequence[Segment], targets: Sequence[int]) -> list[Touched]:
        packed = pack(segments)
        logits, touched, values = self.run_whole(packed, np.array(targets))
        # Texts lie end to end, so one sort orders the whole batch.
        texts, slots = np.nonzero(values.any(1))
        order = touched[texts, slots].argsort()
        texts, slots = texts[order], slots[order]
        positions, values = packed.positions[touched[texts, slots]], values[texts, :, slots].T
        edges = texts.searchsorted(np.arange(len(segments) + 1)).tolist()
        return [
            Touched(own, positions[start:end], values[:, start:end])
            for own, start, end in zip(logits, edges, edges[1:], strict=False)
        ]
