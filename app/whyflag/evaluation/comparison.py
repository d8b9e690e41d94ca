"""Runs every method on the same inputs, with the same number of tokens to highlight."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from random import Random

from whyflag.evaluation import faithfulness
from whyflag.evaluation.faithfulness import FLIP_AT, Estimate, Extent, Ranker, estimate
from whyflag.explain.explainer import Explainer
from whyflag.explain.methods import NEED_SURROGATES, RANKINGS, consensus
from whyflag.explain.methods.consensus.tuning import TUNED
from whyflag.schema import MAX_TOP_K, METHODS, Method
from whyflag.text.examples import Example

WITHOUT_SURROGATES = "consensus without surrogates"


@dataclass(frozen=True)
class Outcome:
    """One method on one input."""

    highlights: list[Extent]
    measures: dict[str, float]


class Comparison:
    """The first of our methods, `lead`, sets each input's budget: the tokens that its ten spans cover."""

    def __init__(self, explainer: Explainer) -> None:
        self._explainer, has_surrogates = explainer, bool(explainer.manifest.surrogates)
        self._ours: dict[str, tuple[Explainer, Method]] = {
            method: (explainer, method)
            for method in METHODS
            if has_surrogates or method not in NEED_SURROGATES
        }
        self.lead = "consensus" if has_surrogates else "gradient-x-input"
        if has_surrogates:
            unbacked = partial(consensus.rank, tuning=replace(TUNED, unbacked=1.0))
            ablated = Explainer(
                explainer.bundle, explainer.engine, explainer.thresholds, RANKINGS | {"consensus": unbacked}
            )
            self._ours[WITHOUT_SURROGATES] = ablated, "consensus"

    def run(self, example: Example, others: Mapping[str, Ranker]) -> dict[str, Outcome]:
        text, explainer = example.text, self._explainer
        tokens, target = (
            explainer.bundle.tokenize(text),
            explainer.manifest.labels.index(example.label),
        )
        served = self._spans(self.lead, example, FLIP_AT)
        budget = sum(faithfulness.tokens_covered(tokens, served))
        outcomes = {}
        for name in [*self._ours, *others]:
            started = time.perf_counter()
            top = others[name](text, target) if name in others else self._spans(name, example, FLIP_AT)
            seconds = time.perf_counter() - started
            ranked = top if name in others else self._spans(name, example, MAX_TOP_K)
            is_default = name in (self.lead, WITHOUT_SURROGATES)
            chosen = top if is_default else faithfulness.within_budget(tokens, ranked, budget)
            measures = {}
            if example.rationale:
                measures["precision@5"] = faithfulness.precision(top, example.rationale)
                measures["token precision"] = faithfulness.token_precision(tokens, chosen, example.rationale)
            measures |= faithfulness.removal_measures(explainer, text, example.label, chosen)
            measures |= faithfulness.aopc_measures(explainer, text, tokens, example.label, ranked)
            outcomes[name] = Outcome(
                chosen, measures | {"highlights": len(chosen), "milliseconds": 1000 * seconds}
            )
        return outcomes

    def controls(self, examples: Sequence[Example]) -> dict[str, Ranker]:
        """Position alone prefers wherever in these texts the rationales most often lie; else the start."""
        tenths = [
            min(9, 5 * (start + end) // max(1, len(example.text)))
            for example in examples
            for start, end in example.rationale
        ]
        centre = (max(range(10), key=tenths.count) + 0.5) / 10 if tenths else 0.0

        def every_token(text: str) -> list[Extent]:
            return faithfulness.submitted_extents(self._explainer.bundle.tokenize(text))

        def at_random(text: str, target: int) -> list[Extent]:
            return Random(text).sample(extents := every_token(text), len(extents))

        def by_position(text: str, target: int) -> list[Extent]:
            return sorted(every_token(text), key=lambda extent: abs(extent[0] - centre * len(text)))

        return {"random": at_random, "position": by_position}

    def _spans(self, name: str, example: Example, top_k: int) -> list[Extent]:
        explainer, method = self._ours[name]
        result = explainer.explain(example.text, method, top_k, target=example.label)
        return [(span.start, span.end) for span in result.spans]


def summarise(rows: Sequence[Mapping[str, Outcome]], lead: str) -> dict[str, dict[str, Estimate]]:
    """Each measure's mean, for the methods that ran on all of these inputs."""
    summary = {}
    for name in [name for name in rows[0] if all(name in row for row in rows)]:
        measured = [row[name].measures for row in rows]
        measures = dict.fromkeys(measure for each in measured for measure in each)
        summary[name] = {key: estimate([each[key] for each in measured if key in each]) for key in measures}
        if name != lead:  # paired, and so tighter than two intervals side by side
            gaps = [row[lead].measures["flip rate"] - row[name].measures["flip rate"] for row in rows]
            summary[name][f"flip rate below {lead}"] = estimate(gaps)
    return summary
