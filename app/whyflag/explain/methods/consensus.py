"""The default: tokens that push the detector toward its answer and that the surrogates back.

The best are taken and removed, and the detector is asked again, which uncovers evidence that they hid.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whyflag.explain.methods.case import Case, Pick
from whyflag.explain.methods.phrases import Phrases
from whyflag.model.engine import Engine, Gradients


@dataclass(frozen=True)
class Tuning:
    rounds: int = 3
    agreement_power: float = 1.0  # 0 ranks without the surrogates
    unbacked: float = 0.5  # what a token keeps of its contribution when no surrogate agrees
    floor: float = 0.03  # of the strongest token's value; anything weaker is not evidence
    overshoot: float = 1.0  # how far past the deciding margin to go before stopping
    fewest: int = 3
    neighbour: float = 0.015  # of the strongest token's value, for a word to join a phrase
    lam: float = 1.0
    rep: float = 0.0
    loc: float = 0.0
    reach: int = 100


def rank(engine: Engine, cases: Sequence[Case], tuning: Tuning = Tuning()) -> list[list[Pick]]:
    searches = [_Search(case, tuning) for case in cases]
    active, results = searches, [case.gradients for case in cases]
    for rounds_left in range(tuning.rounds, 0, -1):
        active = [
            search for search, each in zip(active, results, strict=True) if search.take(each, rounds_left)
        ]
        if not active or rounds_left == 1:
            break
        remaining = [search.case.embedded.only(search.kept) for search in active]
        results = engine.gradients(remaining, [search.case.target for search in active], ensemble=False)
    return [search.phrases.picks for search in searches]


class _Search:
    def __init__(self, case: Case, tuning: Tuning) -> None:
        self.case, self._tuning = case, tuning
        self.kept = np.ones(len(case.tokens), bool)
        self.phrases = Phrases(case.text, case.tokens, case.options.top_k)
        self._strongest = 0.0

    def take(self, gradients: Gradients, rounds_left: int) -> bool:
        """Take this round's share of the spans, and say whether another round could add any."""
        case, tuning = self.case, self._tuning
        logits = gradients.logits[0].tolist()
        margin = (len(logits) * logits[case.target] - sum(logits)) / (len(logits) - 1)
        if margin < case.deciding_margin - tuning.overshoot and len(self.phrases) >= tuning.fewest:
            return False
        positions = np.flatnonzero(self.kept)[gradients.positions]
        values = gradients.contribution * case.tokens.readable[case.tokens.index[positions]]
        agreement = case.gradients.agreement_at(positions)
        if agreement is not None and tuning.agreement_power:
            values = values * (tuning.unbacked + (1 - tuning.unbacked) * agreement**tuning.agreement_power)
        if tuning.rep:
            values = values * np.bincount(case.tokens.index[self.kept], minlength=len(case.tokens.keys))[case.tokens.index[positions]] ** -tuning.rep
        if tuning.loc:
            g = case.gradients
            cs = np.concatenate([[0], g.contribution.clip(min=0).cumsum()])
            near = lambda p: cs[np.searchsorted(g.positions, p + tuning.reach)] - cs[np.searchsorted(g.positions, p - tuning.reach)]
            values = values * (near(positions) / max(near(g.positions).max(initial=0), 1e-9) + 0.02) ** tuning.loc
        self._strongest = max(self._strongest, float(values.max(initial=0)))

        by_position = dict(zip(positions.tolist(), values.tolist(), strict=True))
        score = values.copy()
        if tuning.lam:
            near = np.diff(positions) == 1
            score[1:] += tuning.lam * values[:-1].clip(min=0) * near * (values[1:] >= values[:-1])
            score[:-1] += tuning.lam * values[1:].clip(min=0) * near * (values[:-1] > values[1:])
        order = np.argsort(-score, kind="stable")[: 4 * case.options.top_k]
        candidates = positions[order[values[order] > tuning.floor * self._strongest]].tolist()
        taken = 0
        quota = max(1, -(-self.phrases.room(candidates[0]) // rounds_left)) if candidates else 0
        for position in candidates:
            if taken == quota and rounds_left > 1:
                break
            if self.kept[position] and (
                removed := self.phrases.add(position, by_position, tuning.neighbour * self._strongest)
            ):
                self.kept[removed.start : removed.stop] = False
                taken += 1
        return taken > 0 and bool(self.kept.any())
