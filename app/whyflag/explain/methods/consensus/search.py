"""The rounds: each pass of the detector takes the whole batch, and each text then chooses for itself."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from whyflag.explain.methods.case import Case, Pick
from whyflag.explain.methods.consensus.passages import Passages
from whyflag.explain.methods.consensus.phrases import Phrases
from whyflag.explain.methods.consensus.removable import Removable
from whyflag.model.bag.network import BagNetwork
from whyflag.model.embedding import Floats
from whyflag.model.engine import Engine, Gradients, Positions
from whyflag.model.removal import NEARBY, has_closed_form, removal_effects
from whyflag.text.tokens import Tokens

# Chosen on the validation files.
ROUNDS, ROUNDS_BY_AUTOGRAD = 20, 6  # at most
STRIDE = 0.2  # of the margin that is left, which a round's tokens must promise
OVERSHOOT = 0.1  # how far past the deciding margin to go, in logits
CODE_OVERSHOOT = 2.0  # more, as code that is read again can give layers and facts that were hidden
SHORTEST_WORD = 3  # characters
FEWEST_SPANS = 3
PHRASE_BONUS = 1.3  # for a token beside one that is already chosen
LEAST_NEARBY_SHARE = 0.02  # so that evidence which only a later round uncovers still counts


def rank(engine: Engine, cases: Sequence[Case]) -> list[list[Pick]]:
    searches = _finished(engine, [_Search(case) for case in cases])
    # Where phrases are too few to take an alert away, the same number of passages is tried.
    failed = [
        number
        for number, each in enumerate(searches)
        if _is_against_code(each.case) and not each.changes_label(engine)
    ]
    tried = _finished(engine, [_Search(cases[number], Passages) for number in failed])
    again = {number: each for number, each in zip(failed, tried, strict=True) if each.changes_label(engine)}
    return [again.get(number, each).picks for number, each in enumerate(searches)]


def _is_against_code(case: Case) -> bool:
    return (
        case.tokens.is_code
        and isinstance(case.detector, BagNetwork)
        and case.target == case.detector.positive
    )


def _finished(engine: Engine, searches: list["_Search"]) -> list["_Search"]:
    if not searches:
        return searches
    detector, active = searches[0].case.detector, searches
    rounds = ROUNDS if has_closed_form(detector) else ROUNDS_BY_AUTOGRAD
    for done in range(rounds):
        if done or detector.has_attention:
            results = engine.relevance([each.remaining for each in active], [each.target for each in active])
        else:
            results = [each.case.gradients for each in searches]
        active = [each for each, own in zip(active, results, strict=True) if each.take(own, rounds - done)]
        if not active:
            break
    return searches


class _Search:
    def __init__(self, case: Case, kind: type[Phrases | Passages] = Phrases) -> None:
        self.case, self.remaining, self.target = case, case.embedded, case.target
        self._kept = np.ones(len(case.tokens), bool)
        self._is_word = _words(case.tokens)
        self._removable, self._support = Removable(case.tokens), _nearby_evidence(case)
        self._phrases = kind(case.text, case.tokens, case.options.top_k)
        self._in_layers: dict[int, list[Pick]] = {}  # by anchor

    @property
    def picks(self) -> list[Pick]:
        return [
            each._replace(passage=pick.passage)
            for pick in self._phrases.picks
            for each in self._in_layers.get(pick.first) or [pick]
        ]

    def changes_label(self, engine: Engine) -> bool:
        logits = engine.logits([self.remaining], ensemble=False)[0, 0]
        return self.case.detector.margin_of(logits.tolist(), self.target) < self.case.deciding_margin

    def take(self, gradients: Gradients, rounds_left: int) -> bool:
        """Remove this round's tokens, and say whether another round could help."""
        case, phrases = self.case, self._phrases
        margin = case.detector.margin_of(gradients.logits[0].tolist(), self.target)
        unexplained = (
            margin - case.deciding_margin + (CODE_OVERSHOOT if _is_against_code(case) else OVERSHOOT)
        )
        if unexplained < 0 and self._has_enough_spans:
            return False
        positions = self._kept.nonzero()[0][gradients.positions]
        effects = removal_effects(case.detector, self.remaining, gradients, self.target)
        wanted, promised = unexplained * max(STRIDE, 1 / rounds_left), 0.0
        # An estimate can promise too much, so the rounds also grow, to use all spans by the last.
        least = min(len(phrases) + 1, phrases.room // rounds_left) if unexplained > 0 else 0
        for name, effect, per_token in self._candidates(positions, effects):
            if not (self._kept[name] and phrases.add(name, per_token, must_join=not self._is_word[name])):
                continue
            removed = self._removable.reach(name)
            if removed.stop > name + 1:
                inside = (positions > name) & (positions < removed.stop)
                self._in_layers[name] = self._best_phrases(positions[inside], effects[inside], per_token)
            self._kept[removed] = False
            if isinstance(phrases, Passages):
                self._kept[self._removable.within(*phrases.newest)] = False
            promised, least = promised + effect, least - 1
            if promised >= wanted and least <= 0 and (unexplained > 0 or self._has_enough_spans):
                break
        self.remaining = case.embedded.only(self._kept)
        is_hopeless = not phrases.room and promised < STRIDE * wanted
        return promised > 0 and not is_hopeless and bool(self._kept.any())

    @property
    def _has_enough_spans(self) -> bool:
        return len(self._phrases) >= min(FEWEST_SPANS, self.case.options.top_k)

    def _candidates(self, positions: Positions, effects: Floats) -> "zip[tuple[int, float, float]]":
        """The best first: its name, its effect, and that for each token that it takes from the text."""
        names, totals, sizes = self._removable.totals(positions, effects)
        is_beside = ~(self._kept.take(names - 1, mode="clip") & self._kept.take(names + 1, mode="clip"))
        may_start = self._is_word[names] & (self._phrases.room > 0 or isinstance(self._phrases, Passages))
        per_token = totals / sizes
        priority = per_token * self._support[names] * np.where(is_beside, PHRASE_BONUS, may_start)
        order = _falling(priority)
        return zip(names[order].tolist(), totals[order].tolist(), per_token[order].tolist(), strict=True)

    def _best_phrases(self, positions: Positions, effects: Floats, value: float) -> list[Pick]:
        """Within a layer, which is removed whole. They share its value."""
        phrases = Phrases(self.case.text, self.case.tokens, self.case.options.top_k)
        order = _falling(effects * self._is_word[positions])
        for position, effect in zip(positions[order].tolist(), effects[order].tolist(), strict=True):
            if not phrases.add(position, effect):
                break
        total = sum(pick.value for pick in phrases.picks)
        return [pick._replace(value=pick.value * value / total) for pick in phrases.picks]


def _words(tokens: Tokens) -> NDArray[np.bool_]:
    """The tokens that may start a phrase. In code, one or two characters say nothing alone."""
    is_word: NDArray[np.bool_] = tokens.readable[tokens.index]
    if tokens.is_code:
        is_word &= tokens.ends - tokens.starts >= SHORTEST_WORD
        is_word[tokens.anchors] = True
    return is_word


def _falling(values: Floats) -> Positions:
    """The places of the values above zero, largest first. Among equals, the earlier one wins."""
    return np.argsort(-values, kind="stable")[: np.count_nonzero(values > 0)]


def _nearby_evidence(case: Case) -> Floats:
    """For each token, the root of the share of all evidence near it. Isolated evidence is often noise."""
    running = np.zeros(len(case.tokens) + 2 * NEARBY + 1, np.float32)
    running[case.gradients.positions + NEARBY + 1] = np.maximum(case.gradients.contribution, 0)
    running = running.cumsum()
    share = (running[2 * NEARBY + 1 :] - running[: -2 * NEARBY - 1]) / max(running[-1], 1e-30)
    return np.sqrt(share + np.float32(LEAST_NEARBY_SHARE))
