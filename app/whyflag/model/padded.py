"""Texts as rows of one length, which stay on the device while tokens are removed and they are read again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from whyflag.model.closed_form import AGREEMENT, CONTRIBUTION, StackedPass
from whyflag.model.memory import PassBudget
from whyflag.model.packing import BLOCK

_TOKENS_PER_PASS = 2**21


class Shape(NamedTuple):
    texts: int
    tokens: int


@dataclass(frozen=True)
class Buckets:
    """The few shapes that batches are padded to, so that each can be warmed."""

    # Shorter rows would save little, as a text's gradients cost about as much as a thousand tokens.
    lengths: tuple[int, ...] = (1024, 2048, 4096, 8192)
    # A batch starts thousands of operations whatever its size, which a few texts do not repay.
    fewest_texts: int = 32

    def shapes(self, most_tokens: int) -> Iterator[Shape]:
        for length in self.lengths:
            texts = self.fewest_texts
            while texts * length <= most_tokens:
                yield Shape(texts, length)
                texts *= 2

    def sort(self, sizes: Sequence[int], most_tokens: int) -> Iterator[tuple[Shape, list[int]]]:
        """Each batch's shape and members. Texts that are too long, or too few, are left out."""
        for shorter, length in zip((0, *self.lengths), self.lengths, strict=False):
            waiting = [number for number, size in enumerate(sizes) if shorter < size <= length]
            shapes = [shape for shape in self.shapes(most_tokens) if shape.tokens == length]
            while shapes and len(waiting) >= self.fewest_texts:
                shape = next((each for each in shapes if each.texts >= len(waiting)), shapes[-1])
                yield shape, waiting[: shape.texts]
                waiting = waiting[shape.texts :]


class PaddedTexts(NamedTuple):
    vectors: Tensor  # [U, p]; row 0 is the blank
    tokens: Tensor  # [B, T] into vectors; blank beyond a text's end


class PaddedModel:
    """No method waits for the device, and each one's shapes follow from its arguments' shapes alone."""

    def __init__(self, ensemble: StackedPass, detector: StackedPass, buckets: Buckets) -> None:
        self._ensemble, self._detector = ensemble, detector
        self.buckets, self.budget = buckets, PassBudget(_TOKENS_PER_PASS)
        self.device = detector.filters.device

    def read(self, texts: PaddedTexts, target: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The detector's logits [B, C], and each token's contribution and agreement [B, T]."""
        tokens, windows, owner, places = self._pack(texts, texts.tokens > 0)
        result = self._ensemble.forward(texts.vectors, tokens, windows, owner, target)
        contribution, agreement = (
            _at(places, result.touched, result.values[:, row], len(tokens))
            for row in (CONTRIBUTION, AGREEMENT)
        )
        return result.logits[:, 0], contribution, agreement

    def read_again(self, texts: PaddedTexts, kept: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        """The detector's logits and contributions when it is shown only the kept tokens."""
        tokens, windows, owner, places = self._pack(texts, kept)
        logits, touched, parts = self._detector.contribute(texts.vectors, tokens, windows, owner, target)
        return logits[:, 0], _at(places, touched, parts, len(tokens))

    def _pack(self, texts: PaddedTexts, kept: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Closes each row's gaps. Gives the fields of `Packed`, and where in them each token went."""
        (count, length), width = kept.shape, self._detector.filters.shape[1]
        rows, seen = torch.arange(count, device=kept.device)[:, None], kept.cumsum(1)
        stride = length + width  # blanks at both ends, and a last place that no window reads
        places = torch.where(kept, seen - 1 + width // 2, stride - 1) + rows * stride
        tokens = places.new_zeros(count * stride).scatter(
            0, places.flatten(), (texts.tokens * kept).flatten()
        )
        last = (seen[:, -1:] - 1).clamp(min=0)
        windows = torch.arange(length, device=kept.device).minimum(last) + rows * stride
        return tokens, windows.view(-1, BLOCK), rows.expand(-1, length // BLOCK).flatten(), places


def _at(places: Tensor, touched: Tensor, values: Tensor, size: int) -> Tensor:
    return values.new_zeros(size).scatter_add(0, touched.flatten(), values.flatten())[places]
