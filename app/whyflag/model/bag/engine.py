"""The fast engine for bags. One pass scores every stretch of a batch; the gradient is then a look-up.

Shapes: M models, E occurrences, T tokens, L lengths of stretch.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from whyflag.model.bag.network import BagNetwork, best_stretch
from whyflag.model.bag.terms import Occurrences, Terms
from whyflag.model.classifier import TIE
from whyflag.model.embedding import Embedded, Floats
from whyflag.model.engine import LIKELIEST, Engine, Gradients, Positions
from whyflag.model.memory import PassBudget

_CHUNK_TOKENS = 16_384


class Stretches(NamedTuple):
    """Each model's most suspicious stretch of one text."""

    scores: np.ndarray  # [M], before the bias
    starts: Positions
    ends: Positions


class _Piece(NamedTuple):
    """The stretches of a text that start in a range of its tokens."""

    text: int
    first: int
    starts: int
    tokens: int  # as far as those stretches reach
    occurrences: Occurrences


class BagEngine(Engine):
    name, device = "numpy", "cpu"

    def __init__(self, networks: Sequence[BagNetwork], chunk: int = _CHUNK_TOKENS) -> None:
        self._budget, self._shape = PassBudget(chunk), networks[0].shape
        self._table, self._positive = networks[0].table, networks[0].positive
        self._weights = np.stack([each.weight for each in networks])
        self._biases = np.stack([each.bias for each in networks])

    def logits(self, texts: Sequence[Embedded], *, ensemble: bool) -> Floats:
        return np.array([self._logits(each) for each in self.stretches(texts, ensemble=ensemble)])

    def gradients(
        self, texts: Sequence[Embedded], targets: Sequence[int], *, ensemble: bool
    ) -> list[Gradients]:
        return list(map(self._gradients, texts, self.stretches(texts, ensemble=ensemble), targets))

    def integrated(self, texts: Sequence[Embedded], targets: Sequence[int]) -> list[tuple[Positions, Floats]]:
        """Scaling the input scales every stretch alike, so this is gradient times input."""
        return [
            (each.positions, each.contribution) for each in self.gradients(texts, targets, ensemble=False)
        ]

    def stretches(self, texts: Sequence[Embedded], *, ensemble: bool) -> list[Stretches]:
        return self._budget.run(lambda: self._stretches(texts, len(self._weights) if ensemble else 1))

    def _stretches(self, texts: Sequence[Embedded], models: int) -> list[Stretches]:
        best: dict[int, Stretches] = {}
        for batch in self._batches(texts):
            self._stop_if_cancelled()
            scores, offset = self._scores(*_end_to_end(batch), models), 0
            for piece in batch:
                own = scores[:, :, offset : offset + piece.starts]
                found = self._best_of(own, piece.first, len(texts[piece.text]))
                if earlier := best.get(piece.text):
                    is_higher = found.scores > earlier.scores + TIE
                    found = Stretches(
                        *(np.where(is_higher, *both) for both in zip(found, earlier, strict=True))
                    )
                best[piece.text], offset = found, offset + piece.tokens
        return list(best.values())

    def _scores(self, occurrences: Occurrences, tokens: int, models: int) -> np.ndarray:
        """`stretch_scores` of torch_pass.py, which defines it. -> [M, L, T]"""
        terms, positions, previous = occurrences
        starts = [np.maximum(previous, positions - length) + 1 for length in self._shape.stretches]
        ends, sums = positions + 1, np.empty((models + 1, len(starts), tokens + 1))
        for row, values in zip(
            sums, [*self._weights[:models].take(terms, 1).astype(float), None], strict=True
        ):
            row[:] = [np.bincount(each, values, tokens + 1) for each in starts]
            row -= np.bincount(ends, values, tokens + 1)
        sums = sums[:, :, :-1].cumsum(2)
        return np.asarray(sums[:-1] * (sums[-1] + 1) ** -self._shape.size_exponent)

    def _best_of(self, scores: np.ndarray, first: int, tokens: int) -> Stretches:
        # A stretch that would pass the end counts only from the first token, where it is the whole text.
        fitting = [each for each in self._shape.stretches if first == 0 or first + each <= tokens]
        lengths, starts = best_stretch(scores[:, : len(fitting)], tokens - first, fitting)
        ends = np.minimum(first + starts + np.take(fitting, lengths), tokens)
        return Stretches(scores[np.arange(len(scores)), lengths, starts], first + starts, ends)

    def _batches(self, texts: Sequence[Embedded]) -> Iterator[list[_Piece]]:
        waiting: list[_Piece] = []
        size, chunk = 0, self._budget.tokens
        shortest, longest = self._shape.stretches[0], self._shape.stretches[-1]
        for number, text in enumerate(texts):
            assert isinstance(text, Terms)
            starts = max(len(text) - shortest, 0) + 1
            for first in range(0, starts, chunk):
                index = text.index[first : first + chunk + longest]
                if waiting and size + len(index) > chunk:
                    yield waiting
                    waiting, size = [], 0
                occurrences = text.occurrences(self._table, first, first + len(index))
                waiting.append(_Piece(number, first, min(chunk, starts - first), len(index), occurrences))
                size += len(index)
        if waiting:
            yield waiting

    def _logits(self, stretches: Stretches) -> Floats:
        logits = self._biases[: len(stretches.scores)].copy()
        logits[:, self._positive] += stretches.scores
        return logits

    def _gradients(self, text: Embedded, stretches: Stretches, target: int) -> Gradients:
        """A token's gradient is the weights of the terms that count there. Two tokens share a pair's."""
        assert isinstance(text, Terms)
        _, starts, ends = stretches
        first = int(starts[ends >= starts[0]].min())  # of the stretches that reach the detector's
        index = text.index[first : ends[0] + 2]
        found = text.occurrences(self._table, first, first + len(index))
        counted = found.counted_in(starts[:, None] - first, ends[:, None] - first)  # [M, E]
        is_pair = found.terms >= self._table.features
        slopes = self._weights[: len(starts)].take(found.terms, 1) * counted * np.where(is_pair, 0.5, 1)
        slopes = np.concatenate([slopes, slopes[:, is_pair]], 1)
        places = np.concatenate([found.positions, found.positions[is_pair] + 1])

        def by_token(values: np.ndarray) -> np.ndarray:
            return np.bincount(places, values, len(index))

        norms = np.sqrt([by_token(each * each) for each in slopes])
        moved = norms[0].nonzero()[0]
        agreement = None
        if len(slopes) > 1:
            dots = np.abs([by_token(each * slopes[0]) for each in slopes[1:]])
            agreement = (dots / (norms[1:] * norms[0]).clip(min=1e-300))[:, moved].clip(max=1).mean(0)
        logits, scale = self._logits(stretches), (counted[0].sum() + 1) ** -self._shape.size_exponent
        sign = 1 if (logits[0].argmax() if target == LIKELIEST else target) == self._positive else -1
        return Gradients(
            logits,
            first + moved,
            (scale * norms[0, moved]).astype(np.float32),
            (sign * scale * by_token(slopes[0])[moved]).astype(np.float32),
            None if agreement is None else agreement.astype(np.float32),
        )


def _end_to_end(batch: Sequence[_Piece]) -> tuple[Occurrences, int]:
    """The occurrences with their pieces' offsets. A first one's `previous` is then just before its piece."""
    sizes = np.array([piece.tokens for piece in batch])
    tokens = int(sizes.sum())
    if len(batch) == 1:
        return batch[0].occurrences, tokens
    terms, positions, previous = map(
        np.concatenate, zip(*(piece.occurrences for piece in batch), strict=True)
    )
    offsets = (sizes.cumsum() - sizes).repeat([len(piece.occurrences.terms) for piece in batch])
    return Occurrences(terms, positions + offsets, previous + offsets), tokens
