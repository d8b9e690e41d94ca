"""Do the surrogates know when the detector is wrong? `python -m whyflag.evaluation.dissent MODEL DATA`."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import whyflag
from whyflag.evaluation.detection import rate
from whyflag.evaluation.tables import markdown_table
from whyflag.explain.explainer import Explainer
from whyflag.explain.prediction import predict
from whyflag.text.examples import Example, read_examples, with_labels

_RESAMPLES = 1000


def dissent_table(explainer: Explainer, examples: Sequence[Example]) -> str:
    """A mistake is predicted by logistic regression, scored on rows that it was not fitted to."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import cross_val_predict

    examples = with_labels(examples, explainer.manifest.labels)
    wrong, margins, dissent = [], [], []
    for example in examples:
        (logits,) = explainer.engine.logits([explainer.bundle.embed(example.text)], ensemble=True)
        prediction = predict(logits, explainer.manifest, explainer.thresholds, has_tokens=True)
        assert prediction.votes, "the report is for a bundle with surrogates"
        wrong.append(prediction.label != example.label)
        margins.append(np.diff(np.sort(logits[0]))[-1])
        dissent.append(prediction.votes.total - prediction.votes.agree)
    is_wrong, dissents = np.array(wrong), np.array(dissent) > 0
    alone, together = (
        cross_val_predict(LogisticRegression(), np.transpose(each), wrong, cv=10, method="decision_function")
        for each in ([margins], [margins, dissent])
    )
    draws = np.random.default_rng(0).integers(len(wrong), size=(_RESAMPLES, len(wrong)))
    gains = [
        roc_auc_score(is_wrong[each], together[each]) - roc_auc_score(is_wrong[each], alone[each])
        for each in draws
        if is_wrong[each].any()
    ]
    low, high = np.quantile(gains, [0.025, 0.975])
    rows: list[list[object]] = [
        ["a surrogate dissents, of the mistakes", rate(dissents[is_wrong])],
        ["of the other rows", rate(dissents[~is_wrong])],
        ["AUROC for mistakes, from the margin", f"{roc_auc_score(wrong, alone):.3f}"],
        ["with the votes", f"{roc_auc_score(wrong, together):.3f} (a gain of {low:+.3f} to {high:+.3f})"],
    ]
    return markdown_table(["", explainer.manifest.name], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure what the surrogates' votes say of mistakes.")
    parser.add_argument("model")
    parser.add_argument("data", type=Path, help="labelled examples that were not trained on")
    arguments = parser.parse_args()
    print(dissent_table(whyflag.load(arguments.model), read_examples(arguments.data)))


if __name__ == "__main__":
    main()
