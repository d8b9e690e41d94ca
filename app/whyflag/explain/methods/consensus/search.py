"""The rounds: each pass of the detector takes the whole batch, and each text then chooses for itself."""

from collections.abc import Sequence

import numpy as np

from whyflag.explain.methods.case import Case, Pick
from whyflag.explain.methods.consensus.phrases import Phrases
from whyflag.explain.methods.consensus.tuning import CANDIDATES_PER_SPAN, LEAST_NEARBY_SHARE, TUNED, Tuning
from whyflag.model.embedding import Floats
from whyflag.model.engine import Engine, Gradients, Positions


def rank(engine: Engine, cases: Sequence[Case], tuning: Tuning = TUNED) -> list[list[Pick]]:
    searches = [_Search(case, tuning) for case in cases]
    active, results = searches, [case.gradients for case in cases]
    for rounds_left in range(tuning.rounds, 0, -1):
        active = [
            search for search, each in zip(active, results, strict=True) if search.take(each, rounds_left)
        ]
        if not active or rounds_left == 1:
            break
        results = _ask_again(engine, active)
    for share in tuning.widening:
        if active := [each for each in searches if each.could_widen]:
            for search, gradients in zip(active, _ask_again(engine, active), strict=True):
                search.widen(gradients, share)
    return [search.phrases.picks for search in searches]


def _ask_again(engine: Engine, searches: "Sequence[_Search]") -> list[Gradients]:
    remaining = [search.case.embedded.only(search.kept) for search in searches]
    return engine.gradients(remaining, [search.case.target for search in searches], ensemble=False)


class _Search:
    def __init__(self, case: Case, tuning: Tuning) -> None:
        self.case, self._tuning = case, tuning
        self.kept = np.ones(len(case.tokens), bool)
        self.phrases = Phrases(case.text, case.tokens, case.options.top_k)
        self._trust, self._nearby = _trust(case, tuning), _nearby_evidence(case, tuning.reach)
        self._strongest = 0.0
        self._unexplained: list[float] = []  # of the margin, each time the detector was asked

    @property
    def could_widen(self) -> bool:
        first, last = self._unexplained[0], self._unexplained[-1]
        return 0 <= last < self._tuning.max_margin_left * first and bool(self.kept.any())

    def take(self, gradients: Gradients, rounds_left: int) -> bool:
        """Take this round's share of the spans, and say whether another round could add any."""
        case, tuning, phrases = self.case, self._tuning, self.phrases
        unexplained, positions, values = self._read(gradients)
        if len(positions) == 0 or (unexplained < 0 and len(phrases) >= tuning.fewest):
            return False
        self._strongest = max(self._strongest, float(values.max()))
        order = (-_with_neighbours(values, positions)).argsort(kind="stable")
        candidates = positions[order[: CANDIDATES_PER_SPAN * case.options.top_k]].tolist()

        by_position = dict(zip(positions.tolist(), values.tolist(), strict=True))
        room, taken = max(1, phrases.room(candidates[0])), 0
        promised = phrases.total + tuning.stride * unexplained
        for position in candidates:
            value = by_position[position]
            if value <= tuning.floor * phrases.total or not self.kept[position]:
                continue
            suffices = value * room >= unexplained * tuning.shortfall
            least = self._strongest * (tuning.neighbour if suffices else tuning.needed_neighbour)
            if removed := phrases.add(position, by_position, least):
                self.kept[removed.start : removed.stop] = False
                taken += 1
            has_its_share = taken * rounds_left >= room and len(phrases.picks) >= tuning.fewest
            if phrases.is_full or (rounds_left > 1 and has_its_share and phrases.total >= promised):
                break
        return taken > 0 and not phrases.is_full and bool(self.kept.any())

    def widen(self, gradients: Gradients, share: float) -> None:
        """If the verdict still stands, let the phrases take in the words beside them that now matter."""
        _, positions, values = self._read(gradients)
        if self.could_widen:
            self.phrases.widen(
                dict(zip(positions.tolist(), values.tolist(), strict=True)), share * self._strongest
            )
            for first, last, _ in self.phrases.picks:
                self.kept[first : last + 1] = False

    def _read(self, gradients: Gradients) -> tuple[float, Positions, Floats]:
        """The margin that is still to be explained, and the tokens that have a value."""
        logits = gradients.logits[0].tolist()
        margin = (len(logits) * logits[self.case.target] - sum(logits)) / (len(logits) - 1)
        unexplained = margin - self.case.deciding_margin + self._tuning.overshoot
        self._unexplained.append(unexplained)
        positions = self.kept.nonzero()[0][gradients.positions]
        return (
            unexplained,
            positions,
            gradients.contribution * self._trust[positions] * self._nearby[positions],
        )


def _trust(case: Case, tuning: Tuning) -> Floats:
    """For each token: nothing for punctuation, and more as the surrogates agree."""
    tokens, gradients = case.tokens, case.gradients
    trust = tokens.readable[tokens.index].astype(np.float32)
    if gradients.agreement is not None:
        trust[gradients.positions] *= 1 + (1 / tuning.unbacked - 1) * gradients.agreement
    return trust * np.float32(tuning.unbacked)


def _nearby_evidence(case: Case, reach: int) -> Floats:
    """For each token, the root of the share of all evidence near it. Isolated evidence is often noise."""
    running = np.zeros(len(case.tokens) + 2 * reach + 1, np.float32)
    running[case.gradients.positions + reach + 1] = np.maximum(case.gradients.contribution, 0)
    running = running.cumsum()
    share = (running[2 * reach + 1 :] - running[: -2 * reach - 1]) / max(running[-1], 1e-30)
    return np.sqrt(share + np.float32(LEAST_NEARBY_SHARE))


def _with_neighbours(values: Floats, positions: Positions) -> Floats:
    """Each value plus those of its weaker neighbours, which would join its phrase."""
    adjacent, rising = positions[1:] - positions[:-1] == 1, values[1:] >= values[:-1]
    shared = np.maximum(np.minimum(values[1:], values[:-1]), 0) * adjacent
    totals = values.copy()
    totals[1:] += shared * rising
    totals[:-1] += shared * ~rising
    return totals
