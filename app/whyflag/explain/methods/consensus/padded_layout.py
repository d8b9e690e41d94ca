"""Puts a batch of cases on the device, and works out there all that the search needs to know of their texts.

Shapes: B texts of T tokens. A layer goes by its anchor's position, and the submitted text by T.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn.functional import pad

from whyflag.explain.methods.case import Case
from whyflag.explain.methods.consensus.phrases import BLANKS, BLOB_DIGITS, BREAKS, LONGEST_GAP, SHORTEST_BLOB
from whyflag.model.padded import PaddedTexts, Shape
from whyflag.text.powershell.regions import MAX_DEPTH

_CHARACTERS_PER_TOKEN = 16  # in a row at most, so that a bucket bounds the characters too


class Layout(NamedTuple):
    """Each is [B, T]."""

    readable: Tensor
    starts: Tensor  # in all of the batch's texts and layers, end to end
    ends: Tensor
    joins_previous: Tensor  # a word that can be added after the token before it
    joins_next: Tensor
    in_blob: Tensor
    blob_first: Tensor
    blob_last: Tensor
    is_anchor: Tensor
    layer: Tensor
    lineage: Tensor  # [B, T, MAX_DEPTH + 1]: the layer that a token opens or lies in, then those around that
    region_last: Tensor  # [B, T + 1]: each layer's last token, counting the layers inside it


class Batch(NamedTuple):
    texts: PaddedTexts
    layout: Layout
    target: Tensor  # [B, 1]
    deciding_margin: Tensor  # [B, 1]
    top_k: Tensor  # [B, 1]
    largest_top_k: int


def size_of(case: Case) -> int:
    characters = len(case.text) + sum(len(layer.text) for layer in case.tokens.layers)
    return max(len(case.tokens), characters // _CHARACTERS_PER_TOKEN)


def upload(cases: Sequence[Case], shape: Shape, device: torch.device) -> Batch:
    """One copy for each field, however many cases there are. Spare rows are empty texts."""

    def put(values: ArrayLike) -> Tensor:
        return torch.from_numpy(np.asarray(values)).to(device)

    def column(values: ArrayLike) -> Tensor:
        return pad(put(values), (0, shape.texts - len(cases)))[:, None]

    def offsets(counts: list[int]) -> Tensor:
        return column(np.cumsum(counts) - counts)

    def rows(arrays: list[np.ndarray]) -> Tensor:
        flat = put(np.concatenate(arrays))
        return flat.new_zeros(shape).masked_scatter(real, flat)

    tokens, vectors = [case.tokens for case in cases], [case.embedded.vectors for case in cases]
    real = torch.arange(shape.tokens, device=device) < column([len(each) for each in tokens])
    index = rows([case.embedded.index for case in cases]) + offsets(list(map(len, vectors)))
    texts = PaddedTexts(pad(put(np.concatenate(vectors)), (0, 0, 1, 0)), (index + 1) * real)

    # A source is a submitted text or one of its layers. Line breaks keep words and blobs within each.
    owners, anchors, sources = zip(
        *(
            (number, anchor, text)
            for number, case in enumerate(cases)
            for anchor, text in [
                (shape.tokens, case.text),
                *((at.anchor, at.text) for at in case.tokens.layers),
            ]
        ),
        strict=True,
    )
    characters = bytearray("\n".join(["", *sources, ""]), "utf-32-le", "surrogatepass")
    source = rows([each.layer for each in tokens]) + 1 + offsets([len(each.layers) + 1 for each in tokens])
    source, anchor = source * real, put(anchors)
    shift = put(np.cumsum([1, *(len(text) + 1 for text in sources)]))[source] * real
    is_anchor = real.new_zeros(shape.texts, shape.tokens + 1).index_put(
        (put(owners), anchor), real.new_ones(())
    )
    layout = _lay_out(
        put(np.frombuffer(characters, np.int32)),
        readable=rows([each.readable[each.index] for each in tokens]),
        starts=rows([each.starts for each in tokens]) + shift,
        ends=rows([each.ends for each in tokens]) + shift,
        layer=anchor[source],
        is_anchor=is_anchor[:, :-1],
    )
    top_k = [case.options.top_k for case in cases]
    target, margin = column([case.target for case in cases]), column([case.deciding_margin for case in cases])
    return Batch(texts, layout, target, margin, column(top_k), max(top_k))


def _lay_out(
    characters: Tensor, readable: Tensor, starts: Tensor, ends: Tensor, layer: Tensor, is_anchor: Tensor
) -> Layout:
    # Of each kind, how many characters come before each offset.
    blanks, breaks, digits = (
        pad(kind[characters].cumsum(0), (1, 0)) for kind in _character_kinds(characters.device)
    )
    after, before = ends[:, :-1], starts[:, 1:]
    gap = before - after
    adjoins = (gap <= LONGEST_GAP) & (blanks[before] - blanks[after] == gap)
    word = readable & ~is_anchor
    return Layout(
        readable,
        starts,
        ends,
        word & pad(adjoins, (1, 0)),
        word & pad(adjoins, (0, 1)),
        *_blobs(breaks, digits, starts, ends),
        is_anchor,
        layer,
        *_nesting(layer, is_anchor),
    )


def _blobs(breaks: Tensor, digits: Tensor, starts: Tensor, ends: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Whether each token lies in data of a home-made encoding, and that data's first and last token."""
    run = breaks[starts]  # numbers the unbroken runs of characters
    start = torch.searchsorted(breaks, run).maximum(starts - SHORTEST_BLOB)
    end = (torch.searchsorted(breaks, run, right=True) - 1).minimum(starts + SHORTEST_BLOB)
    nearby, inside = (end - start).double(), breaks[ends] == run
    in_blob = inside & (nearby >= SHORTEST_BLOB) & (digits[end] - digits[start] >= BLOB_DIGITS * nearby)
    members, positions = (run * inside).flatten(), _positions(run).flatten()
    first, last = (
        torch.zeros_like(breaks).scatter_reduce(0, members, positions, extreme, include_self=False)[run]
        for extreme in ("amin", "amax")
    )
    return in_blob, first, last


def _nesting(layer: Tensor, is_anchor: Tensor) -> tuple[Tensor, Tensor]:
    positions, parent = _positions(layer), pad(layer, (0, 1), value=layer.shape[1])
    lineage = [torch.where(is_anchor, positions, layer)]
    for _ in range(MAX_DEPTH):
        lineage.append(parent.gather(1, lineage[-1]))
    region_last = torch.zeros_like(parent)
    for around in lineage:
        region_last.scatter_reduce_(1, around, positions, "amax")
    return torch.stack(lineage, 2), region_last


def _positions(rows: Tensor) -> Tensor:
    return torch.arange(rows.shape[1], device=rows.device).expand_as(rows)


@cache
def _character_kinds(device: torch.device) -> Tensor:
    every = np.arange(0x110000, dtype=np.uint32).view("U1")
    blank, punctuation = (np.isin(every, list(listed)) for listed in (BLANKS, BREAKS))
    kinds = [blank, punctuation | np.strings.isspace(every), np.strings.isdigit(every)]
    return torch.from_numpy(np.stack(kinds)).to(device)
