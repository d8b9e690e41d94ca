"""The figures of the PowerShell model card: `python -m whyflag.evaluation.detector_report --help`."""

import argparse
import re
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

import whyflag
from whyflag.evaluation.atomics import commands_by_tactic
from whyflag.evaluation.baselines import Scorer, fit_tf_idf, keyword_scores
from whyflag.evaluation.detection import rate, threshold_at, verdicts
from whyflag.evaluation.invariances import REWRITES
from whyflag.evaluation.tables import markdown_table
from whyflag.explain.explainer import Explainer
from whyflag.schema import INCONCLUSIVE, SUSPICIOUS, Explanation, Span
from whyflag.text.examples import Example, read_examples
from whyflag.training.audit import is_doubted

_LENGTHS = {"under 200": 200, "200 to 2,000": 2000, "2,000 to 20,000": 20_000, "20,000 or more": np.inf}
_WORD = re.compile(r"[^\W\d_]{3}")


def comparison(
    scorers: Mapping[str, tuple[Scorer, float | None]],
    test: Sequence[Example],
    others: Mapping[str, Sequence[Example]],
    positive_label: str,
    rewrites: Mapping[str, Callable[[str], str]] = REWRITES,
) -> str:
    """A column for each scorer. With no threshold of its own, it gets 1% false positives on `test`."""
    texts = [example.text for example in test]
    is_positive = np.array([example.label == positive_label for example in test])
    rewritten = {name: list(map(rewrite, texts)) for name, rewrite in rewrites.items()}
    rows: defaultdict[str, list[object]] = defaultdict(list)
    for score, threshold in scorers.values():
        scores = score(texts)
        cut = threshold_at(scores[~is_positive], 0.01) if threshold is None else threshold
        rows["test: true positives"].append(rate(scores[is_positive] > cut))
        rows["test: false positives"].append(rate(scores[~is_positive] > cut))
        for name, examples in others.items():
            rows[name].append(rate(score([example.text for example in examples]) > cut))
        for name, changed in rewritten.items():
            rows[f"same label: {name}"].append(rate((score(changed) > cut) == (scores > cut)))
    return markdown_table(["", *scorers], [[name, *cells] for name, cells in rows.items()])


def flagged(explainer: Explainer, heading: str, groups: Mapping[str, Sequence[str]]) -> str:
    positive, rows = explainer.manifest.positive_label, []
    for name, texts in groups.items():
        results = verdicts(explainer, texts)
        labels, flags = [each.label for each in results], np.array([each.verdict for each in results])
        outcomes = [
            np.array(labels) == positive,
            flags == positive,
            np.isin(flags, [str(positive), SUSPICIOUS]),
            flags == INCONCLUSIVE,
        ]
        rows.append([name, *map(rate, outcomes)])
    columns = [f"label {positive}", f"verdict {positive}", f"that or {SUSPICIOUS}", INCONCLUSIVE]
    return markdown_table([heading, *columns], rows)


def highlights(explainer: Explainer, texts: Sequence[str]) -> str:
    """The default spans of those texts that get the positive label."""
    assert explainer.thresholds
    positive, threshold = explainer.manifest.positive_label, explainer.thresholds.positive
    answers = [each for each in map(explainer.explain, texts) if each.label == positive]
    changed = [bool(each.evidence and each.evidence.score_without_spans < threshold) for each in answers]
    first = [span.text for each in answers for span in _spans_in_order(each)[:3]]
    rows = [
        ["the label changes without them", rate(changed)],
        ["of the first three, with no word", rate([not _WORD.search(each) for each in first])],
        ["their median length", statistics.median(map(len, first))],
    ]
    return markdown_table(["default spans", ""], rows)


def _spans_in_order(answer: Explanation) -> list[Span]:
    spans = [*answer.spans, *(span for layer in answer.layers for span in layer.spans)]
    return sorted(spans, key=lambda span: -span.weight)


def _scorer(explainer: Explainer) -> Scorer:
    @cache
    def score(text: str) -> float:
        return explainer.scores([text])[0][explainer.manifest.positive or 0]

    return lambda texts: np.array(list(map(score, texts)))


def _grouped(examples: Sequence[Example], group: Callable[[Example], str]) -> dict[str, list[str]]:
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for example in sorted(examples, key=lambda example: len(example.text)):
        groups[group(example)].append(example.text)
    return groups


def _length(example: Example) -> str:
    return next(name for name, bound in _LENGTHS.items() if len(example.text) < bound)


def report(arguments: argparse.Namespace) -> Iterator[str]:
    explainer = whyflag.load(arguments.model)
    positive, thresholds = explainer.manifest.positive_label, explainer.thresholds
    assert positive and thresholds, "the report is for a bundle with two labels"
    test, planted, benign = map(read_examples, (arguments.test, arguments.planted, arguments.benign))

    ours = _scorer(explainer)
    train = [example for path in arguments.train for example in read_examples(path)]
    scorers: dict[str, tuple[Scorer, float | None]] = {
        "whyflag, shipped threshold": (ours, thresholds.positive),
        "whyflag, 1%": (ours, None),
        **(
            {"earlier model, 1%": (_scorer(whyflag.load(arguments.earlier)), None)}
            if arguments.earlier
            else {}
        ),
        "TF-IDF, 1%": (fit_tf_idf(train, positive), None),
        "keywords, 1%": (keyword_scores, None),
    }
    others = {"planted: true positives": planted, "other sources: false positives": benign}
    yield comparison(scorers, test, others, positive)
    yield "Without the doubted benign rows:"
    yield comparison(scorers, [each for each in test if not is_doubted(each)], others, positive, rewrites={})
    sets = {"planted": [each.text for each in planted], "other sources": [each.text for each in benign]}
    yield flagged(explainer, "set", _grouped(test, lambda example: f"test, {example.label}") | sets)
    yield flagged(explainer, "source", _grouped(benign, lambda each: (each.source or "").partition("@")[0]))
    yield flagged(explainer, "characters", _grouped(benign, _length))
    yield highlights(explainer, [each.text for each in test if each.label == positive])
    if arguments.atomics:
        tactics = commands_by_tactic(arguments.atomics)
        every = sorted({command for commands in tactics.values() for command in commands})
        yield flagged(explainer, "tactic", dict(sorted(tactics.items())) | {"all": every})


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure a PowerShell detector beside two baselines.")
    parser.add_argument("--model", default="powershell")
    parser.add_argument("--earlier", type=Path, help="a bundle to compare it with")
    parser.add_argument("--train", type=Path, nargs="+", required=True, help="to fit the TF-IDF baseline")
    parser.add_argument("--test", type=Path, required=True)
    parser.add_argument("--planted", type=Path, required=True)
    parser.add_argument("--benign", type=Path, required=True, help="from sources that were never used")
    parser.add_argument("--atomics", type=Path, help="a clone of redcanaryco/atomic-red-team")
    for table in report(parser.parse_args()):
        print(table, end="\n\n", flush=True)


if __name__ == "__main__":
    main()
