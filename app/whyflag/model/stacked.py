"""The fast engine, for bundles whose networks are all convolutions of one shape."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np
import torch

from whyflag.model.closed_form import StackedPass
from whyflag.model.embedding import Embedded, Floats
from whyflag.model.engine import Gradients, Positions
from whyflag.model.networks import TIE, ConvolutionNetwork
from whyflag.model.packing import Packed, Stretch, around, pack, whole
from whyflag.turns import pause

CHUNK_TOKENS = 4096  # a pass this long keeps its activations near the processor's cache
_TOKENS_PER_TEXT = 300  # a text's gradients take as much memory as this many tokens' activations


class Peaks(NamedTuple):
    logits: Floats
    peaks: Floats
    starts: Positions


class Runner(Protocol):
    """Runs a `StackedPass` somewhere."""

    def classify(self, packed: Packed) -> Peaks: ...

    def differentiate(self, packed: Packed, targets: Positions) -> tuple[Floats, Positions, Floats]:
        """A pass's logits, touched and values."""


class TorchRunner:
    def __init__(self, stacked: StackedPass, device: str) -> None:
        self._pass, self._device = stacked.to(device), device

    @torch.inference_mode()
    def classify(self, packed: Packed) -> Peaks:
        result = self._pass.classify(*self._inputs(packed), int(packed.owner[-1]) + 1)  # type: ignore[call-arg]
        return Peaks(*(tensor.cpu().numpy() for tensor in result))

    @torch.inference_mode()
    def differentiate(self, packed: Packed, targets: Positions) -> tuple[Floats, Positions, Floats]:
        result = self._pass(*self._inputs(packed), torch.from_numpy(targets).to(self._device))
        return result.logits.cpu().numpy(), result.touched.cpu().numpy(), result.values.cpu().numpy()

    def _inputs(self, packed: Packed) -> list[torch.Tensor]:
        arrays = (packed.vectors, packed.tokens, packed.windows, packed.owner)
        return [torch.from_numpy(array).to(self._device) for array in arrays]


class StackedEngine:
    name = "torch"

    def __init__(
        self, networks: Sequence[ConvolutionNetwork], device: str, chunk: int = CHUNK_TOKENS
    ) -> None:
        self.device, self._chunk = device, chunk
        self._width = networks[0].convolution.kernel_size[0]
        self._has_surrogates = len(networks) > 1
        self._ensemble: Runner = TorchRunner(StackedPass(networks), device)
        self._detector: Runner = TorchRunner(StackedPass(networks[:1]), device)

    def logits(self, texts: Sequence[Embedded], *, ensemble: bool) -> Floats:
        runner = self._ensemble if ensemble else self._detector
        return np.concatenate([runner.classify(packed).logits for _, packed in self._batches(texts, runner)])

    def gradients(
        self, texts: Sequence[Embedded], targets: Sequence[int], *, ensemble: bool
    ) -> list[Gradients]:
        agrees = ensemble and self._has_surrogates
        return [
            Gradients(logits, positions, values[0], values[1], values[2] if agrees else None)
            for logits, positions, values in self._differentiate(texts, targets, ensemble, nonzero_row=0)
        ]

    def integrated(self, texts: Sequence[Embedded], targets: Sequence[int]) -> list[tuple[Positions, Floats]]:
        results = self._differentiate(texts, targets, ensemble=False, nonzero_row=3)
        return [(positions, values[3]) for _, positions, values in results]

    def _differentiate(
        self, texts: Sequence[Embedded], targets: Sequence[int], ensemble: bool, nonzero_row: int
    ) -> Iterator[tuple[Floats, Positions, Floats]]:
        runner = self._ensemble if ensemble else self._detector
        for members, packed in self._batches(texts, runner):
            all_logits, all_touched, all_values = runner.differentiate(packed, np.array(targets[members]))
            for logits, touched, values in zip(all_logits, all_touched, all_values, strict=True):
                slots = np.flatnonzero(values[nonzero_row])
                slots = slots[np.argsort(touched[slots])]
                yield logits, packed.positions[touched[slots]], values[:, slots]

    def _batches(self, texts: Sequence[Embedded], runner: Runner) -> Iterator[tuple[slice, Packed]]:
        waiting: list[Stretch] = []
        first = size = 0
        for number, text in enumerate(texts):
            stretch = whole(text, self._width) if len(text) <= self._chunk else self._condense(text, runner)
            cost = max(len(stretch.index), _TOKENS_PER_TEXT)
            if waiting and size + cost > self._chunk:
                yield slice(first, number), pack(waiting)
                waiting, first, size = [], number, 0
            waiting.append(stretch)
            size += cost
        if waiting:
            yield slice(first, None), pack(waiting)

    def _condense(self, text: Embedded, runner: Runner) -> Stretch:
        """Only the windows where some filter peaks. One pass over them equals one over the whole text."""
        best, centres = np.float32([-np.inf]), np.zeros(1, np.int64)
        for start in range(0, len(text), self._chunk):
            pause()
            packed = pack([around(text, self._width, np.arange(start, min(start + self._chunk, len(text))))])
            _, peaks, starts = runner.classify(packed)
            higher = peaks[0] > best + TIE
            best = np.where(higher, peaks[0], best)
            centres = np.where(higher, packed.positions[starts[0]] + self._width // 2, centres)
        return around(text, self._width, np.unique(centres))
