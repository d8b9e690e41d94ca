"""The fast engine for bags. One pass scores every stretch of a batch; the gradient is then a look-up.

Shapes: M models, E occurrences, T tokens, L lengths of stretch.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from whyflag.model.bag.network import BagNetwork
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

    text: Terms
    first: int
    starts: int
    tokens: int  # as far as those stretches reach


class BagEngine(Engine):
    name, device = "numpy", "cpu"

    def __init__(self, networks: Sequence[BagNetwork], chunk: int = _CHUNK_TOKENS) -> None:
        self._budget, self._shape = PassBudget(chunk), networks[0].shape
        self._table, self._positive = networks[0].table, networks[0].positive
        self._weights = np.stack([each.weight for each in networks])
        self._biases = np.stack([each.bias for each in networks])

    def logits(self, texts: Sequence[Embedded], *, ensemble: bool) -> Floats:
        return self._logits(self.stretches(texts, ensemble=ensemble))

    def gradients(
        self, texts: Sequence[Embedded], targets: Sequence[int], *, ensemble: bool
    ) -> list[Gradients]:
        stretches = self.stretches(texts, ensemble=ensemble)
        return list(map(self._gradients, texts, stretches, self._logits(stretches), targets))

    def integrated(self, texts: Sequence[Embedded], targets: Sequence[int]) -> list[tuple[Positions, Floats]]:
        """Scaling the input scales every stretch alike, so this is gradient times input."""
        return [
            (each.positions, each.contribution) for each in self.gradients(texts, targets, ensemble=False)
        ]

    def stretches(self, texts: Sequence[Embedded], *, ensemble: bool) -> list[Stretches]:
        return self._budget.run(lambda: self._stretches(texts, len(self._weights) if ensemble else 1))

    def _stretches(self, texts: Sequence[Embedded], models: int) -> list[Stretches]:
        best: list[Stretches] = []
        for batch in self._batches(texts):
            self._stop_if_cancelled()
            for piece, found in zip(batch, self._best_of_each(batch, models), strict=True):
                if piece.first:
                    earlier = best.pop()
                    is_higher = found.scores > earlier.scores + TIE
                    found = Stretches(
                        *(np.where(is_higher, *both) for both in zip(found, earlier, strict=True))
                    )
                best.append(found)
        return best

    def _batches(self, texts: Sequence[Embedded]) -> Iterator[list[_Piece]]:
        waiting: list[_Piece] = []
        size, chunk = 0, self._budget.tokens
        shortest, longest = self._shape.stretches[0], self._shape.stretches[-1]
        for text in texts:
            assert isinstance(text, Terms)
            starts = max(len(text) - shortest, 0) + 1
            for first in range(0, starts, chunk):
                tokens = min(len(text) - first, chunk + longest)
                if waiting and size + tokens > chunk:
                    yield waiting
                    waiting, size = [], 0
                waiting.append(_Piece(text, first, min(chunk, starts - first), tokens))
                size += tokens
        if waiting:
            yield waiting

    def _best_of_each(self, batch: Sequence[_Piece], models: int) -> Iterator[Stretches]:
        """Among tied stretches the shortest wins, and then the first."""
        firsts, starts, sizes, wholes = np.array([(*each[1:], len(each.text)) for each in batch]).T
        offsets, tokens = sizes.cumsum() - sizes, int(sizes.sum())
        # Any stretch beyond the first that holds a whole text would give the same score.
        lengths = self._shape.stretches[: bisect_left(self._shape.stretches, wholes.max()) + 1]
        scores = self._scores(self._end_to_end(batch, offsets), tokens, lengths, models)

        # A stretch that would pass the end counts only from the first token, where it is the whole text.
        fitting = np.maximum(wholes - np.array(lengths)[:, None], 0) + 1 - firsts  # [L, pieces]
        stops = (np.minimum(fitting, starts) + offsets).repeat(sizes, 1)
        scores = np.where(np.arange(tokens) < stops, scores, -np.inf)
        highest = np.maximum.reduceat(scores.max(1), offsets, 1)  # [M, pieces]
        is_tied = scores >= (highest - TIE).repeat(sizes, 1)[:, None]
        ranks = np.where(is_tied, np.arange(stops.size).reshape(stops.shape), stops.size).min(1)
        length, place = np.divmod(np.minimum.reduceat(ranks, offsets, 1), tokens)
        start = place - offsets + firsts
        ends = np.minimum(start + np.take(lengths, length), wholes)
        return map(Stretches, scores[np.arange(models)[:, None], length, place].T, start.T, ends.T)

    def _end_to_end(self, batch: Sequence[_Piece], offsets: Positions) -> Occurrences:
        """A first occurrence's `previous` is then just before its piece."""
        Terms.list_together([each.text for each in batch], self._table)
        found = [text.occurrences(self._table, first, first + tokens) for text, first, _, tokens in batch]
        if len(batch) == 1:
            return found[0]
        terms, positions, previous = map(np.concatenate, zip(*found, strict=True))
        shifts = offsets.repeat([len(each.terms) for each in found])
        return Occurrences(terms, positions + shifts, previous + shifts)

    def _scores(
        self, occurrences: Occurrences, tokens: int, lengths: Sequence[int], models: int
    ) -> np.ndarray:
        """`stretch_scores` of torch_pass.py, which defines it. -> [M, L, T]"""
        terms, positions, previous = occurrences
        starts = [np.maximum(previous, positions - length) + 1 for length in lengths]
        ends, sums = positions + 1, np.empty((models + 1, len(lengths), tokens + 1))
        weights = self._weights[:models].take(terms, 1).astype(float)
        for row, values in zip(sums, [*weights, None], strict=True):  # the last row counts the terms
            row[:] = [np.bincount(each, values, tokens + 1) for each in starts]
            row -= np.bincount(ends, values, tokens + 1)
        sums = sums[:, :, :-1].cumsum(2)
        return np.asarray(sums[:-1] * self._shape.scale(sums[-1]))

    def _logits(self, stretches: Sequence[Stretches]) -> Floats:
        scores = np.array([each.scores for each in stretches], ndmin=2)[: len(stretches)]  # [B, M]
        logits = np.tile(self._biases[: scores.shape[1]], (len(scores), 1, 1))
        logits[..., self._positive] += scores
        return logits

    def _gradients(self, text: Embedded, stretches: Stretches, logits: Floats, target: int) -> Gradients:
        """A token's gradient is the weights of the terms that count there. Two tokens share a pair's."""
        assert isinstance(text, Terms)
        _, starts, ends = stretches
        first = int(starts[ends >= starts[0]].min())  # of the stretches that reach the detector's
        tokens = min(int(ends[0]) + 2, len(text)) - first
        found = text.occurrences(self._table, first, first + tokens)
        counted = found.counted_in(starts[:, None] - first, ends[:, None] - first)  # [M, E]
        used = np.flatnonzero(counted.any(0))
        pairs = used[found.terms.take(used).searchsorted(self._table.features) :]  # they are numbered last
        both, singles = np.concatenate([used, pairs]), len(used) - len(pairs)
        slopes = self._weights[: len(starts)].take(found.terms.take(both), 1).astype(float)
        slopes *= counted.take(both, 1)
        slopes[:, singles:] /= 2
        places = found.positions.take(both)
        places[len(used) :] += 1

        def by_token(rows: np.ndarray) -> np.ndarray:
            return np.array([np.bincount(places, each, tokens) for each in rows])

        norms = np.sqrt(by_token(slopes * slopes))
        moved = norms[0].nonzero()[0]
        agreement = None
        if len(slopes) > 1:
            cosines = abs(by_token(slopes[1:] * slopes[0])) / np.maximum(norms[1:] * norms[0], 1e-300)
            agreement = np.minimum(cosines.take(moved, 1), 1).mean(0).astype(np.float32)
        scale = self._shape.scale(int(np.count_nonzero(counted[0])))
        sign = 1 if (logits[0].argmax() if target == LIKELIEST else target) == self._positive else -1
        return Gradients(
            logits,
            first + moved,
            (scale * norms[0, moved]).astype(np.float32),
            (sign * scale * by_token(slopes[:1])[0, moved]).astype(np.float32),
            agreement,
        )
