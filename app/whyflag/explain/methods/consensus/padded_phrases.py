"""phrases.py for a batch: each call adds or widens one highlight in every text.

A tensor whose shape is not given has one value for each text, as [B, 1].
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from whyflag.explain.methods.case import Pick
from whyflag.explain.methods.consensus.padded_layout import Batch, Layout
from whyflag.explain.methods.consensus.phrases import LONGEST_BRIDGE, LONGEST_PHRASE

_UNOPENED = -1  # the room of a layer that no highlight leads to yet


class Picks(NamedTuple):
    """Each is [B, n], in the order of picking. A place with no pick has the value 0."""

    first: Tensor
    last: Tensor
    value: Tensor

    def on_host(self) -> list[list[Pick]]:
        rows = zip(*(field.tolist() for field in self), strict=True)
        return [[Pick(*pick) for pick in zip(*row, strict=True) if pick[2] > 0] for row in rows]


class Phrases(NamedTuple):
    kept: Tensor  # [B, T]
    room: Tensor  # [B, T + 1]: how many more highlights fit in each layer
    picked: Tensor
    total: Tensor  # of the picks' values

    @property
    def is_full(self) -> Tensor:
        return self.room.amax(1, keepdim=True) <= 0


def no_phrases(batch: Batch) -> Phrases:
    room = pad(batch.top_k, (batch.texts.tokens.shape[1], 0), value=_UNOPENED)
    return Phrases(batch.texts.tokens > 0, room, torch.zeros_like(batch.top_k), batch.top_k.double() * 0)


def room_at(batch: Batch, phrases: Phrases, position: Tensor) -> Tensor:
    room = phrases.room.gather(1, batch.layout.layer.gather(1, position))
    return torch.where(room == _UNOPENED, batch.top_k, room)


def can_add(layout: Layout, phrases: Phrases, positions: Tensor) -> Tensor:
    """For each of [B, n] tokens, whether `add` would remove anything."""
    _, room = _rooms_around(layout, phrases, positions)
    shut_out = ((room[..., :-1] == _UNOPENED) & (room[..., 1:] == 0)).any(2)
    in_a_layer = layout.lineage[..., 0].gather(1, positions) < phrases.kept.shape[1]
    return phrases.kept.gather(1, positions) & ~shut_out & (in_a_layer | (room[..., 0] > 0))


def add(
    batch: Batch, phrases: Phrases, adding: Tensor, position: Tensor, values: Tensor, least: Tensor
) -> tuple[Phrases, Picks]:
    """Highlight a token that `can_add` allows. If its layer is full, that whole layer is removed instead."""
    layout, kept = batch.layout, phrases.kept
    lineage, room = (each[:, 0] for each in _rooms_around(layout, phrases, position))
    is_word = ~layout.is_anchor.gather(1, position)
    overflows = is_word & (room[:, :1] == 0)
    picking = adding & ~overflows

    blob = layout.blob_first.gather(1, position), layout.blob_last.gather(1, position)
    is_blob = is_word & layout.in_blob.gather(1, position) & (kept | ~_between(kept, *blob)).all(1, True)
    first, last = _extended(layout, kept, position, position, values, least)
    first, last = torch.where(is_blob, blob[0], first), torch.where(is_blob, blob[1], last)
    value = _value(values, _between(kept, first, last)) * picking

    region = lineage[:, :1], layout.region_last.gather(1, lineage[:, :1])
    removed = _between(
        kept, torch.where(overflows, region[0], first), torch.where(overflows, region[1], last)
    )
    # A layer that opens has room for top_k, and its region takes a place in the layer around it.
    opens = room == _UNOPENED
    change = opens * (batch.top_k - _UNOPENED) - torch.cat([is_word, opens[:, :-1]], 1).long()
    added = Phrases(
        kept & ~(removed & adding),
        phrases.room.scatter_add(1, lineage, change * picking),
        phrases.picked + picking,
        phrases.total + value,
    )
    return added, Picks(first, last, value)


def widen(layout: Layout, kept: Tensor, pick: Picks, values: Tensor, least: Tensor) -> tuple[Tensor, Picks]:
    """`values` are of tokens that no highlight holds yet."""
    first, last = _extended(layout, kept, pick.first, pick.last, values, least)
    covered = _between(kept, first, last) & (pick.value > 0)
    return kept & ~covered, Picks(first, last, pick.value + _value(values, covered))


def _extended(
    layout: Layout, kept: Tensor, first: Tensor, last: Tensor, values: Tensor, least: Tensor
) -> tuple[Tensor, Tensor]:
    # A token has a character at least. No phrase runs on from a row's end to its start, so places may wrap.
    steps, length = torch.arange(1, LONGEST_PHRASE + 1, device=kept.device), kept.shape[1]
    is_word = ~layout.is_anchor.gather(1, first)

    def reach(places: Tensor, joins: Tensor, characters: Tensor) -> Tensor:
        # A token becomes the edge if the gain since the last edge repays `least` for each token on the way:
        # that is, where the running sum of value less `least` stands at a record.
        surplus = (values.gather(1, places) - least).cumsum(1)
        edges = (steps * (surplus >= surplus.cummax(1).values.clamp(min=0))).cummax(1).values
        fits = is_word & joins.gather(1, places) & kept.gather(1, places) & (characters <= LONGEST_PHRASE)
        return (edges * (fits & (steps - edges < LONGEST_BRIDGE)).cumprod(1)).amax(1, keepdim=True)

    places = (last + steps) % length
    last = last + reach(
        places, layout.joins_previous, layout.ends.gather(1, places) - layout.starts.gather(1, first)
    )
    places = (first - steps) % length
    first = first - reach(
        places, layout.joins_next, layout.ends.gather(1, last) - layout.starts.gather(1, places)
    )
    return first, last


def _rooms_around(layout: Layout, phrases: Phrases, positions: Tensor) -> tuple[Tensor, Tensor]:
    """The tokens' lineages [B, n, D], and the room in each layer of them."""
    lineage = layout.lineage.gather(1, positions[..., None].expand(-1, -1, layout.lineage.shape[2]))
    return lineage, phrases.room.gather(1, lineage.flatten(1)).view_as(lineage)


def _between(rows: Tensor, first: Tensor, last: Tensor) -> Tensor:
    positions = torch.arange(rows.shape[1], device=rows.device)
    return (positions >= first) & (positions <= last)


def _value(values: Tensor, covered: Tensor) -> Tensor:
    return (values.clamp(min=0) * covered).sum(1, keepdim=True, dtype=torch.float64)
