"""The stacked pass as two compiled loops. On a CPU, torch spends longer starting operations than in them.

closed_form.py defines the pass and names the shapes; tests hold the two equal.
"""

from collections.abc import Sequence

import numba
import numpy as np
import torch

from whyflag.model.classifier import TIE
from whyflag.model.closed_form import AGREEMENT, CONTRIBUTION, INTEGRATED, NORM, StackedPass
from whyflag.model.embedding import Floats
from whyflag.model.engine import Positions
from whyflag.model.packing import Segment
from whyflag.model.runner import Peaks, Touched

_compiled = numba.njit(nogil=True, cache=True, fastmath={"reassoc", "contract", "nsz"}, error_model="numpy")


class NumbaRunner:
    def __init__(self, stacked: StackedPass, device: str) -> None:
        self._width = stacked.filters.shape[1]
        self._filters, self._taps = stacked.filters.flatten(1), stacked.taps.numpy()
        self._head = stacked.bias.numpy(), stacked.head.numpy(), stacked.head_bias.numpy()
        self._last: tuple[Floats | None, Floats] = None, self._taps

    def classify(self, segments: Sequence[Segment]) -> Peaks:
        rows = []
        for each in segments:
            logits, peaks, starts = self._forward(each)
            rows.append((logits, peaks, each.positions[starts]))
        return Peaks(*map(np.array, zip(*rows, strict=True)))

    def differentiate(self, segments: Sequence[Segment], targets: Sequence[int]) -> list[Touched]:
        bias, head, _ = self._head
        results = []
        for each, target in zip(segments, targets, strict=True):
            logits, peaks, starts = self._forward(each)
            chosen = int(logits[0].argmax()) if target < 0 else target
            touched, values = _backward(
                each.vectors, each.index, peaks, starts, chosen, self._taps, bias, head
            )
            results.append(Touched(logits, each.positions[touched], values))
        return results

    def _forward(self, segment: Segment) -> tuple[Floats, Floats, Positions]:
        vectors, products = self._last
        if vectors is not segment.vectors:  # the rounds of one text share their products
            products = torch.mm(torch.from_numpy(segment.vectors), self._filters).numpy()
            products = products.reshape(len(products), self._width, -1)
            self._last = segment.vectors, products
        return _forward(products, segment.index, segment.windows, *self._head)


@_compiled
def _forward(
    products: Floats, index: Positions, windows: Positions, bias: Floats, head: Floats, head_bias: Floats
) -> tuple[Floats, Floats, Positions]:
    _, width, count = products.shape
    peaks, starts = np.full(count, -np.inf, np.float32), np.zeros(count, np.int32)
    activations, tie = np.empty(count, np.float32), np.float32(TIE)
    for start in windows:
        activations[:] = 0
        for offset in range(width):
            if index[start + offset] >= 0:
                row = products[index[start + offset], offset]
                for f in range(count):
                    activations[f] += row[f]
        here = np.int32(start)
        for f in range(count):
            higher = activations[f] > peaks[f] + tie
            peaks[f] = activations[f] if higher else peaks[f]
            starts[f] = here if higher else starts[f]

    models, classes, filters = head.shape
    logits = head_bias.copy()
    for m in range(models):
        for c in range(classes):
            for f in range(filters):
                logits[m, c] += head[m, c, f] * max(peaks[m * filters + f] + bias[m, f], np.float32(0))
    return logits, peaks, starts.astype(np.int64)


@_compiled
def _backward(
    vectors: Floats,
    index: Positions,
    peaks: Floats,
    starts: Positions,
    target: int,
    taps: Floats,
    bias: Floats,
    head: Floats,
) -> tuple[Positions, Floats]:
    models, classes, filters = head.shape
    width, size = taps.shape[1] // filters, taps.shape[2]
    is_touched = np.zeros(len(index), np.int32)
    for f in range(filters):
        for place in range(starts[f], starts[f] + width):
            is_touched[place] = index[place] >= 0
    slot, touched, count = np.empty(len(index), np.int32), np.empty(filters * width, np.int64), 0
    for place in range(len(index)):
        if is_touched[place]:
            slot[place], touched[count] = count, place
            count += 1

    gradient, values = np.zeros((count, models, size), np.float32), np.zeros((4, count), np.float32)
    for m in range(models):
        for f in range(filters):
            slope = np.float32(0)
            for c in range(classes):
                slope += head[m, c, f] * np.float32(1 if c == target else -1 / (classes - 1))
            end, start = peaks[m * filters + f] + bias[m, f], starts[m * filters + f]
            for offset in range(width):
                if not is_touched[start + offset]:
                    continue
                own, tap = slot[start + offset], taps[m, f * width + offset]
                if end > 0:
                    row = gradient[own, m]
                    for axis in range(size):
                        row[axis] += slope * tap[axis]
                if m == 0:
                    part = slope * _dot(tap, vectors[index[start + offset]])
                    active = (max(end, 0) + max(bias[0, f], 0)) / max(abs(end) + abs(bias[0, f]), 1e-30)
                    values[CONTRIBUTION, own] += part * (end > 0)
                    values[INTEGRATED, own] += part * active

    for own in range(count):
        values[NORM, own] = norm = np.sqrt(_dot(gradient[own, 0], gradient[own, 0]))
        for m in range(1, models):
            both = max(norm * np.sqrt(_dot(gradient[own, m], gradient[own, m])), 1e-30)
            values[AGREEMENT, own] += min(abs(_dot(gradient[own, 0], gradient[own, m])) / both, 1) / (
                models - 1
            )
    return touched[:count], values


@_compiled
def _dot(first: Floats, second: Floats) -> np.float32:
    total = np.float32(0)
    for axis in range(len(first)):
        total += first[axis] * second[axis]
    return total
