"""Runs every method on the same inputs, at fixed budgets of tokens."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

from whyflag.evaluation import faithfulness
from whyflag.evaluation.faithfulness import BUDGETS, FLIP_AT, Estimate, Extent, Ranker, estimate, flip_name
from whyflag.explain.explainer import Explainer
from whyflag.explain.methods import NEED_SURROGATES
from whyflag.schema import METHODS, Method
from whyflag.text.examples import Example

DEFAULT: Method = "consensus"


@dataclass(frozen=True)
class Outcome:
    """One method on one input."""

    highlights: list[Extent]
    measures: dict[str, float]


class Comparison:
    def __init__(self, explainer: Explainer) -> None:
        self._explainer = explainer

    def ours(self) -> dict[str, Ranker]:
        """Each is asked for as many spans as the largest budget has tokens."""
        explainer = self._explainer

        def ranker(method: Method) -> Ranker:
            def spans(text: str, target: int) -> list[Extent]:
                result = explainer.explain(
                    text, method, BUDGETS[-1], target=explainer.manifest.labels[target]
                )
                return [(span.start, span.end) for span in result.spans]

            return spans

        usable = [each for each in METHODS if explainer.manifest.surrogates or each not in NEED_SURROGATES]
        return {method: ranker(method) for method in usable}

    def run(self, example: Example, ranker: Ranker) -> Outcome:
        text, label, explainer = example.text, example.label, self._explainer
        tokens, started = explainer.bundle.tokenize(text), time.perf_counter()
        ranked = ranker(text, explainer.manifest.labels.index(label))
        seconds = time.perf_counter() - started
        chosen, _ = faithfulness.within_budget(tokens, ranked, FLIP_AT)
        measures = faithfulness.flip_measures(explainer, text, tokens, label, ranked)
        if example.rationale:
            measures["precision@5"] = faithfulness.precision(ranked, example.rationale)
            measures["token precision"] = faithfulness.token_precision(tokens, chosen, example.rationale)
        measures |= faithfulness.removal_measures(explainer, text, label, chosen)
        measures |= faithfulness.aopc_measures(explainer, text, tokens, label, ranked)
        return Outcome(chosen, measures | {"highlights": len(chosen), "milliseconds": 1000 * seconds})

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


def summarise(rows: Sequence[Mapping[str, Outcome]]) -> dict[str, dict[str, Estimate]]:
    """Each measure's mean, for the methods that ran on all of these inputs."""
    summary = {}
    for name in [name for name in rows[0] if all(name in row for row in rows)]:
        measured = [row[name].measures for row in rows]
        measures = dict.fromkeys(measure for each in measured for measure in each)
        summary[name] = {key: estimate([each[key] for each in measured if key in each]) for key in measures}
        # Paired, and so tighter than two intervals side by side.
        for key in [*map(flip_name, BUDGETS), "token precision"] if name != DEFAULT else []:
            pairs = [(row[DEFAULT].measures, row[name].measures) for row in rows]
            if gaps := [ours[key] - theirs[key] for ours, theirs in pairs if key in ours]:
                summary[name][f"{key} below {DEFAULT}"] = estimate(gaps)
    return summary
