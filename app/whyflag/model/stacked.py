"""The fast engine, for bundles whose networks are all convolutions of one shape."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from whyflag.model.classifier import TIE, Classifier
from whyflag.model.convolution import StackedWeights
from whyflag.model.embedding import Embedded, Floats
from whyflag.model.engine import Engine, Gradients, Positions
from whyflag.model.memory import PassBudget
from whyflag.model.numpy_runner import NumpyRunner
from whyflag.model.packing import Segment, around, whole
from whyflag.model.runner import AGREEMENT, CONTRIBUTION, INTEGRATED, NORM, Runner, Touched

Result = TypeVar("Result")

# On a CPU, a pass this long keeps its activations near the cache. A GPU wants all that it can hold.
CHUNK_TOKENS = {"cpu": 4096, "cuda": 262_144}
_TOKENS_PER_TEXT = 300  # a text's gradients take as much memory as this many tokens' activations


class StackedEngine(Engine):
    def __init__(
        self,
        networks: Sequence[Classifier],
        device: str = "cpu",
        chunk: int | None = None,
        runner: Callable[[StackedWeights, str], Runner] = NumpyRunner,
    ) -> None:
        ensemble, detector = StackedWeights.of(networks), StackedWeights.of(networks[:1])
        self._ensemble, self._detector = runner(ensemble, device), runner(detector, device)
        self.name, self.device = self._detector.name, device
        self._budget = PassBudget(chunk or CHUNK_TOKENS[device])
        self._width, self._has_surrogates = detector.filters.shape[1], len(networks) > 1

    def logits(self, texts: Sequence[Embedded], *, ensemble: bool) -> Floats:
        runner = self._ensemble if ensemble else self._detector
        return np.array(self._run(texts, runner, lambda batch, _: list(runner.classify(batch).logits)))

    def gradients(
        self, texts: Sequence[Embedded], targets: Sequence[int], *, ensemble: bool
    ) -> list[Gradients]:
        results = []
        for logits, positions, values in self._differentiate(texts, targets, ensemble):
            moved = values[NORM].nonzero()[0]
            values = values.take(moved, 1)
            agreement = values[AGREEMENT] if ensemble and self._has_surrogates else None
            results.append(Gradients(logits, positions[moved], values[NORM], values[CONTRIBUTION], agreement))
        return results

    def integrated(self, texts: Sequence[Embedded], targets: Sequence[int]) -> list[tuple[Positions, Floats]]:
        results = self._differentiate(texts, targets, ensemble=False)
        return [(positions, values[INTEGRATED]) for _, positions, values in results]

    def _differentiate(
        self, texts: Sequence[Embedded], targets: Sequence[int], ensemble: bool
    ) -> list[Touched]:
        runner = self._ensemble if ensemble else self._detector
        return self._run(texts, runner, lambda batch, members: runner.differentiate(batch, targets[members]))

    def _run(
        self, texts: Sequence[Embedded], runner: Runner, work: Callable[[list[Segment], slice], list[Result]]
    ) -> list[Result]:
        """A result for each text."""
        return self._budget.run(
            lambda: [each for batch in self._batches(texts, runner) for each in work(*batch)]
        )

    def _batches(self, texts: Sequence[Embedded], runner: Runner) -> Iterator[tuple[list[Segment], slice]]:
        waiting: list[Segment] = []
        first, size, chunk = 0, 0, self._budget.tokens
        for number, text in enumerate(texts):
            segment = whole(text, self._width) if len(text) <= chunk else self._condense(text, runner)
            cost = max(len(segment.index), _TOKENS_PER_TEXT)
            if waiting and size + cost > chunk:
                yield waiting, slice(first, number)
                waiting, first, size = [], number, 0
            waiting.append(segment)
            size += cost
        if waiting:
            yield waiting, slice(first, None)

    def _condense(self, text: Embedded, runner: Runner) -> Segment:
        """Only the windows where some filter peaks. One pass over them equals one over the whole text."""
        best, centres = np.array([-np.inf], np.float32), np.zeros(1, np.int64)
        chunk = self._budget.tokens
        for start in range(0, len(text), chunk):
            self._stop_if_cancelled()
            segment = around(text, self._width, np.arange(start, min(start + chunk, len(text))))
            _, peaks, starts = runner.classify([segment])
            higher = peaks[0] > best + TIE
            best = np.where(higher, peaks[0], best)
            centres = np.where(higher, starts[0] + self._width // 2, centres)
        return around(text, self._width, np.unique(centres))
