"""What the ranking methods need from a model, however it is computed."""

import copy
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from whyflag.model.embedding import Embedded, Floats

Positions = NDArray[np.int64]

LIKELIEST = -1  # as a target: whichever class the detector scores highest


@dataclass(frozen=True)
class Gradients:
    """One text's gradients, at the tokens where the detector's is not zero, in text order."""

    logits: Floats  # [M, C], the detector first
    positions: Positions
    norm: Floats  # |g|
    contribution: Floats  # g . x
    agreement: Floats | None  # the mean over surrogates of |cos(g, g')|

    def for_other_class(self) -> "Gradients":
        """With two classes, one's gradient is the other's negative."""
        return replace(self, contribution=-self.contribution)

    def agreement_at(self, positions: Positions) -> Floats | None:
        if self.agreement is None:
            return None
        slots = np.searchsorted(self.positions, positions)
        found = np.append(self.positions, -1)[slots] == positions
        return np.where(found, np.append(self.agreement, np.float32(0))[slots], np.float32(0))


class CancelledError(Exception):
    """Nobody waits for the result any more."""


class Engine(ABC):
    name: str
    device: str
    _cancelled: threading.Event | None = None

    def until(self, cancelled: threading.Event) -> Self:
        """The same engine, but once the event is set its next pass raises `CancelledError`."""
        engine = copy.copy(self)
        engine._cancelled = cancelled
        return engine

    def _stop_if_cancelled(self) -> None:
        if self._cancelled is not None and self._cancelled.is_set():
            raise CancelledError

    @abstractmethod
    def logits(self, texts: Sequence[Embedded], *, ensemble: bool) -> Floats:
        """[B, M, C]. M is 1, the detector alone, unless `ensemble`."""

    @abstractmethod
    def gradients(
        self, texts: Sequence[Embedded], targets: Sequence[int], *, ensemble: bool
    ) -> list[Gradients]:
        """Gradients of each target's margin with respect to the tokens' embeddings."""

    def relevance(self, texts: Sequence[Embedded], targets: Sequence[int]) -> list[Gradients]:
        """The detector's gradients, of the kind that best says what a token's removal would do."""
        return self.gradients(texts, targets, ensemble=False)

    @abstractmethod
    def integrated(self, texts: Sequence[Embedded], targets: Sequence[int]) -> list[tuple[Positions, Floats]]:
        """The detector's integrated gradients from the zero embedding."""
