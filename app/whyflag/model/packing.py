"""Lays texts of any lengths end to end, so that a batch costs what its tokens cost."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whyflag.model.embedding import Embedded, Floats
from whyflag.model.engine import Positions

BLOCK = 16  # windows whose maximum is taken together; a block never spans two texts


@dataclass(frozen=True)
class Segment:
    """A text, or some parts of it, with the windows that a convolution should read."""

    vectors: Floats  # [U, p]
    index: Positions  # into vectors; -1 is the blank beyond either end of the text
    positions: Positions  # of each entry of index in the text
    windows: Positions  # where in index each window starts, ascending


@dataclass(frozen=True)
class Packed:
    vectors: Floats  # [U, p]; row 0 is the blank
    tokens: Positions  # [P] into vectors
    windows: Positions  # [N, BLOCK] into tokens; a text's last window repeats to fill its last block
    owner: Positions  # [N] the text of each block
    positions: Positions  # [P] of each token in its text

    @property
    def inputs(self) -> tuple[Floats, Positions, Positions, Positions]:
        return self.vectors, self.tokens, self.windows, self.owner


def whole(text: Embedded, width: int) -> Segment:
    reach, length = width // 2, len(text)
    positions = np.arange(-reach, length + reach)
    index = np.full(len(positions), -1)
    index[reach : reach + length] = text.index
    return Segment(text.vectors, index, positions, positions[reach : reach + length])


def around(text: Embedded, width: int, centres: Positions) -> Segment:
    """Only the windows around these ascending positions, and only the vectors that they use."""
    reach = width // 2
    if centres[-1] - centres[0] + 1 == len(centres):
        positions = np.arange(centres[0] - reach, centres[-1] + reach + 1)
    else:
        positions = np.unique(centres[:, None] + np.arange(-reach, reach + 1))
    used, index = np.unique(text.index.take(positions, mode="clip"), return_inverse=True)
    index[(positions < 0) | (positions >= len(text))] = -1
    return Segment(text.vectors[used], index, positions, np.searchsorted(positions, centres - reach))


def pack(segments: Sequence[Segment]) -> Packed:
    blank = np.zeros((1, segments[0].vectors.shape[1]), np.float32)
    vectors = np.concatenate([blank, *(each.vectors for each in segments)])
    if len(segments) == 1:  # the usual request, in a quarter of the steps
        (only,) = segments
        blocks = -(-len(only.windows) // BLOCK)
        windows = only.windows.take(np.arange(blocks * BLOCK), mode="clip").reshape(-1, BLOCK)
        return Packed(vectors, only.index + 1, windows, np.zeros(blocks, np.int64), only.positions)
    return _end_to_end(segments, vectors)


def _end_to_end(segments: Sequence[Segment], vectors: Floats) -> Packed:
    vector_counts, lengths, window_counts = np.array(
        [(len(each.vectors), len(each.index), len(each.windows)) for each in segments]
    ).T
    index = np.concatenate([each.index for each in segments])
    blocks = -(-window_counts // BLOCK)
    owner = np.repeat(np.arange(len(segments)), blocks)
    within = (np.arange(len(owner)) - _offsets(blocks)[owner])[:, None] * BLOCK + np.arange(BLOCK)
    chosen = np.minimum(within, window_counts[owner, None] - 1) + _offsets(window_counts)[owner, None]
    return Packed(
        vectors=vectors,
        tokens=(index + np.repeat(_offsets(vector_counts) + 1, lengths)) * (index >= 0),
        windows=np.concatenate([each.windows for each in segments])[chosen] + _offsets(lengths)[owner, None],
        owner=owner,
        positions=np.concatenate([each.positions for each in segments]),
    )


def _offsets(counts: Positions) -> Positions:
    return np.asarray(counts.cumsum() - counts)
