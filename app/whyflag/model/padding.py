"""Texts of different lengths in one pass, for a network that heeds its mask."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

_MOST_PADDING = 0.2  # of a batch's longest text


def similar_lengths(lengths: dict[int, int], most_tokens: int) -> Iterator[list[int]]:
    """The texts' numbers, in batches that waste little on padding."""
    batch: list[int] = []
    for number in sorted(lengths, key=lengths.__getitem__, reverse=True):
        longest = lengths[batch[0]] if batch else 0
        if (len(batch) + 1) * longest > most_tokens or lengths[number] < (1 - _MOST_PADDING) * longest:
            yield batch
            batch = []
        batch.append(number)
    if batch:
        yield batch


def padded(texts: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Embeddings [B, T, p], and their mask."""
    masks = [torch.ones(len(each), dtype=torch.bool, device=each.device) for each in texts]
    return pad_sequence(list(texts), batch_first=True), pad_sequence(masks, batch_first=True)
