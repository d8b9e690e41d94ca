"""The stacked pass in NumPy, a text at a time. closed_form.py defines it; tests hold the two equal."""

from collections.abc import Sequence

import numpy as np

from whyflag.model.classifier import TIE
from whyflag.model.convolution import StackedWeights
from whyflag.model.embedding import Floats
from whyflag.model.engine import LIKELIEST, Positions
from whyflag.model.packing import Segment
from whyflag.model.runner import AGREEMENT, CONTRIBUTION, INTEGRATED, NORM, Peaks, Touched


class NumpyRunner:
    name = "numpy"

    def __init__(self, weights: StackedWeights, device: str) -> None:
        self._weights, self._offsets = weights, np.arange(weights.filters.shape[1])
        self._filters = np.ascontiguousarray(weights.filters.swapaxes(0, 1))  # [W, p, M * F]
        self._last: tuple[Floats, Floats] | None = None

    def classify(self, segments: Sequence[Segment]) -> Peaks:
        rows = []
        for each in segments:
            logits, peaks, starts = self._forward(each, self._products(each.vectors))
            rows.append((logits, peaks, each.positions[starts]))
        return Peaks(*map(np.array, zip(*rows, strict=True)))

    def differentiate(self, segments: Sequence[Segment], targets: Sequence[int]) -> list[Touched]:
        return [self._differentiate(*each) for each in zip(segments, targets, strict=True)]

    def _products(self, vectors: Floats) -> Floats:
        """Each distinct token times each tap, and a last row for the blank. [W, U + 1, M * F]"""
        if (last := self._last) and last[0] is vectors:  # the rounds of one text share them
            return last[1]
        products: Floats = np.concatenate([vectors, np.zeros_like(vectors[:1])]) @ self._filters
        self._last = vectors, products
        return products

    def _forward(self, segment: Segment, products: Floats) -> tuple[Floats, Floats, Positions]:
        _, _, bias, head, head_bias = self._weights
        under = segment.index.take(self._offsets[:, None] + segment.windows)
        activations = products[0].take(under[0], 0)
        for table, rows in zip(products[1:], under[1:], strict=True):
            activations += table.take(rows, 0)
        # An arg-max down columns is slow, and few windows are tied.
        count = activations.shape[1]
        tied = np.flatnonzero(activations >= activations.max(0) - TIE)
        first = np.full(count, activations.size - 1)
        np.minimum.at(first, tied % count, tied)
        peaks = activations.take(first)
        pooled = np.maximum(peaks.reshape(bias.shape) + bias, 0)
        return (head @ pooled[..., None])[..., 0] + head_bias, peaks, segment.windows.take(first // count)

    def _differentiate(self, segment: Segment, target: int) -> Touched:
        _, taps, bias, head, _ = self._weights
        (models, classes, filters), width = head.shape, len(self._offsets)
        products = self._products(segment.vectors)
        logits, peaks, starts = self._forward(segment, products)
        target = int(logits[0].argmax()) if target == LIKELIEST else target
        slope = (classes * head[:, target] - head.sum(1)) / (classes - 1)
        ends = peaks.reshape(bias.shape) + bias
        scale = slope * (ends > 0)

        # Every tap on a token adds into one slot. Tokens that the detector does not touch share a spare one.
        under = starts.reshape(models, filters, 1) + self._offsets
        is_touched = np.zeros(len(segment.index), bool)
        is_touched[under[0]] = True
        touched = (is_touched & (segment.index >= 0)).nonzero()[0]
        slots, slot_of = len(touched), np.full(len(is_touched), len(touched))
        slot_of[touched] = np.arange(slots)
        slot = slot_of.take(under)  # [M, F, W]
        factors = (scale[..., None] * (slot < slots)).ravel()
        used = factors.nonzero()[0]
        rows = slot.take(used) + used // (filters * width) * slots
        scaled_taps = taps.reshape(len(factors), -1).take(used, 0)
        scaled_taps *= factors.take(used)[:, None]
        gradient = _sums(rows, scaled_taps, models * slots).reshape(models, slots, taps.shape[2])

        values, norms = np.zeros((4, slots), np.float32), np.sqrt(np.vecdot(gradient, gradient))
        values[NORM] = norms[0]
        if models > 1:
            cosines = abs(np.vecdot(gradient[1:], gradient[0])) / np.maximum(norms[1:] * norms[0], 1e-30)
            values[AGREEMENT] = np.minimum(cosines, 1).mean(0)
        parts = products[self._offsets, segment.index.take(under[0]), np.arange(filters)[:, None]]
        on_path = slope[0] * _share_of_path_active(ends[0], bias[0])
        for row, factor in [(CONTRIBUTION, scale[0]), (INTEGRATED, on_path)]:
            values[row] = np.bincount(slot[0].ravel(), (parts * factor[:, None]).ravel(), slots + 1)[:slots]
        return Touched(logits, segment.positions.take(touched), values)


def _sums(rows: Positions, added: Floats, count: int) -> Floats:
    """The rows of `added`, summed into `count` rows. Only a flat `add.at` is fast."""
    size = added.shape[1]
    sums = np.zeros(count * size, np.float32)
    np.add.at(sums, np.arange(len(sums)).reshape(count, size).take(rows, 0).ravel(), added.ravel())
    return sums


def _share_of_path_active(end: Floats, bias: Floats) -> Floats:
    share: Floats = (np.maximum(end, 0) + np.maximum(bias, 0)) / np.maximum(abs(end) + abs(bias), 1e-30)
    return share
