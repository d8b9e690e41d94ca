"""The detector and its surrogates as one forward and gradient pass, written as forward operations.

With a maximum over positions, a filter's gradient is its own weights, placed at the window where it peaks.
Shapes: B texts, M models, F filters each, width W, embedding size p, C classes, K = F * W.
"""

from functools import reduce
from typing import NamedTuple

import torch
from torch import Tensor, nn

from whyflag.model.classifier import TIE
from whyflag.model.convolution import StackedWeights
from whyflag.model.networks import margin_direction
from whyflag.model.packing import BLOCK


def strongest_windows(
    vectors: Tensor, tokens: Tensor, windows: Tensor, owner: Tensor, texts: int, filters: Tensor
) -> tuple[Tensor, Tensor]:
    """Each filter's peak before its bias, and its window's start. `filters` is [p, W, F]. -> 2 x [B, F]"""
    size, width, count = filters.shape
    offsets = torch.arange(width, device=tokens.device)
    # Tokens repeat, so each distinct one is multiplied once, and a window is a sum of W rows.
    products = (vectors @ filters.reshape(size, -1)).view(-1, count)
    rows = tokens[windows.view(-1, 1) + offsets] * width + offsets
    activations = _sum_rows(products, rows).view(-1, BLOCK, count)

    # An arg-max is far slower than a maximum, so the block is found first, and then the window in it.
    block_peaks = activations.amax(1)
    owners = owner[:, None].expand(-1, count)
    peaks = block_peaks.new_full((texts, count), -torch.inf).scatter_reduce(0, owners, block_peaks, "amax")
    blocks = block_peaks.shape[0]
    numbers = torch.arange(blocks, device=tokens.device, dtype=peaks.dtype)[:, None]
    tied = torch.where(block_peaks >= (peaks - TIE)[owner], numbers, blocks - 1)
    block = torch.full_like(peaks, torch.inf).scatter_reduce(0, owners, tied, "amin").long()
    inside = activations.gather(0, block[:, None].expand(-1, BLOCK, -1))
    places = torch.arange(BLOCK, device=tokens.device, dtype=peaks.dtype)[:, None]
    place = torch.where(inside >= (peaks - TIE)[:, None], places, BLOCK - 1).amin(1).long()
    return inside.gather(1, place[:, None])[:, 0], windows.view(-1)[block * BLOCK + place]


class PassResult(NamedTuple):
    logits: Tensor  # [B, M, C]
    peaks: Tensor  # [B, M * F], before the bias
    starts: Tensor  # [B, M * F], of each peak's window in `tokens`
    touched: Tensor  # [B, K] the tokens under the detector's peaks; a token's values are in one of its slots
    values: Tensor  # [B, 4, K]: gradient norm, contribution, agreement, integrated gradient


class StackedPass(nn.Module):
    filters: Tensor
    taps: Tensor
    bias: Tensor
    head: Tensor
    head_bias: Tensor

    def __init__(self, weights: StackedWeights) -> None:
        super().__init__()
        for name, array in weights._asdict().items():
            self.register_buffer(name, torch.tensor(array))

    def classify(
        self, vectors: Tensor, tokens: Tensor, windows: Tensor, owner: Tensor, texts: int
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The forward pass alone: logits, peaks and starts."""
        peaks, starts = strongest_windows(vectors, tokens, windows, owner, texts, self.filters)
        pooled = (peaks.view(-1, *self.bias.shape) + self.bias).relu()
        return (pooled[:, :, None] * self.head).sum(-1) + self.head_bias, peaks, starts

    def forward(
        self, vectors: Tensor, tokens: Tensor, windows: Tensor, owner: Tensor, target: Tensor
    ) -> PassResult:
        texts, device = target.shape[0], tokens.device
        models, slots, size = self.taps.shape
        width = self.filters.shape[1]
        logits, peaks, starts = self.classify(vectors, tokens, windows, owner, texts)
        slope, scale, under = self._taps_in_use(logits, peaks, starts, target)

        # Every tap on a token adds into one slot. Tokens that the detector does not touch share a spare one.
        touched = under[:, 0]
        numbers = torch.arange(slots, device=device).expand(texts, -1)
        slot_of = torch.full_like(tokens, slots).scatter_reduce(
            0, touched.flatten(), numbers.flatten(), "amin"
        )
        slot = slot_of[under]  # [B, M, K]
        rows = slot + torch.arange(texts * models, device=device).view(-1, models, 1) * (slots + 1)
        scaled_taps = (scale[..., None] * self.taps).view(-1, size)
        gradient = _add_rows(
            vectors.new_zeros(texts * models * (slots + 1), size), rows.flatten(), scaled_taps
        )
        gradient = gradient.view(-1, models, slots + 1, size)[:, :, :slots]

        norms = torch.linalg.vector_norm(gradient, dim=-1)  # [B, M, K]
        dots = (gradient[:, 1:] * gradient[:, :1]).sum(-1)
        cosines = dots.abs() / (norms[:, 1:] * norms[:, :1]).clamp(min=1e-30)
        agreement = cosines.sum(1).clamp(max=models - 1) / max(models - 1, 1)

        token_rows = tokens[touched]
        parts, peak = self._parts(vectors, token_rows), peaks.view(-1, *self.bias.shape)
        on_path = (slope[:, 0] * _share_of_path_active(peak[:, 0], self.bias[0])).repeat_interleave(width, 1)
        contribution = torch.zeros_like(parts).scatter_add(1, slot[:, 0], parts * scale[:, 0])
        integrated = torch.zeros_like(parts).scatter_add(1, slot[:, 0], parts * on_path)
        values = (
            torch.stack([norms[:, 0], contribution, agreement, integrated], 1) * (token_rows > 0)[:, None]
        )
        return PassResult(logits, peaks, starts, touched, values)

    def _taps_in_use(
        self, logits: Tensor, peaks: Tensor, starts: Tensor, target: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """d margin / d pooled [B, M, F]; each tap's factor in the gradient, and its place [B, M, K]."""
        width = self.filters.shape[1]
        target = torch.where(target < 0, logits[:, 0].argmax(-1), target)
        slope = (margin_direction(target, logits.shape[-1])[:, None, :, None] * self.head).sum(2)
        scale = (slope * (peaks.view(-1, *self.bias.shape) + self.bias > 0)).repeat_interleave(width, 2)
        under = starts[..., None] + torch.arange(width, device=starts.device)
        return slope, scale, under.view(-1, *self.taps.shape[:2])

    def _parts(self, vectors: Tensor, token_rows: Tensor) -> Tensor:
        """Each of the detector's taps times the token under it. [B, K]"""
        return (nn.functional.embedding(token_rows, vectors) * self.taps[0]).sum(-1)


def _share_of_path_active(peak: Tensor, bias: Tensor) -> Tensor:
    """The share of t in [0, 1] where t * peak + bias > 0.

    Scaling the input moves no peak, so integrated gradients need only this, and no steps.
    """
    end = peak + bias
    return (end.relu() + bias.relu()) / (end.abs() + bias.abs()).clamp(min=1e-30)


def _sum_rows(table: Tensor, rows: Tensor) -> Tensor:
    if torch.compiler.is_exporting():  # ONNX has no such operation, and would get a slow loop
        return reduce(torch.add, (nn.functional.embedding(column, table) for column in rows.unbind(1)))
    return nn.functional.embedding_bag(rows, table, mode="sum")


def _add_rows(table: Tensor, rows: Tensor, added: Tensor) -> Tensor:
    # Exported, index_add_ is ScatterND: much the faster, but repeated rows race between CPU threads.
    if torch.compiler.is_exporting() and torch.get_num_threads() > 1:
        return table.scatter_add(0, rows[:, None].expand_as(added), added)
    return table.index_add_(0, rows, added)
