"""The experiments of docs/paper.md: `python -m whyflag.evaluation.paper --help`."""

import argparse
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import torch

import whyflag
from whyflag.evaluation import faithfulness
from whyflag.evaluation.detection import rate, verdicts
from whyflag.evaluation.faithfulness import FLIP_AT, Extent, Ranker, estimate
from whyflag.evaluation.tables import markdown_table
from whyflag.explain.explainer import Explainer
from whyflag.model.autograd import AutogradEngine, bound
from whyflag.model.bundle import Bundle
from whyflag.schema import METHODS, Method
from whyflag.text.examples import Example, read_examples
from whyflag.text.files import read_text

_GATES: list[float | Literal["input", "dataset"]] = [0.02, 0.05, 0.1, 0.2, 0.5, 1.01, "input", "dataset"]
_PEER_SAMPLE = 20


def threshold_sweep(explainer: Explainer, examples: Sequence[Example]) -> str:
    rows = []
    for gate in _GATES:
        precisions, flips = [], []
        for example in examples:
            spans = explainer.explain(
                example.text, "on-manifold", norm_threshold=gate, target=example.label
            ).spans
            extents = [(span.start, span.end) for span in spans]
            precisions.append(faithfulness.precision(extents, example.rationale))
            flips.append(
                faithfulness.removal_measures(explainer, example.text, example.label, extents)["flip rate"]
            )
        rows.append([gate, estimate(precisions), estimate(flips)])
    return markdown_table([f"norm_threshold, n = {len(examples)}", "precision@5", "flip rate"], rows)


def embedding_comparison(bundle: Bundle, other: Bundle, texts: Sequence[str]) -> str:
    """`other` was trained on the same data from another seed, so its embedding is its own."""

    def gradient(owner: Bundle, member: int, text: str) -> torch.Tensor:
        network, embedded = [owner.detector, *owner.surrogates][member], owner.embed(text)
        inputs = torch.from_numpy(embedded.dense())
        return (
            AutogradEngine([network], "cpu")
            .differentiate(bound(network, embedded, "cpu"), inputs, 0)[1]
            .double()
        )

    rows = []
    for name, owner, member in [("shared", bundle, 1), ("separate", other, 1)]:
        means = []
        for text in texts:
            own, second = gradient(bundle, 0, text), gradient(owner, member, text)
            means.append(torch.cosine_similarity(own, second, eps=1e-300)[own.any(1)].abs().mean().item())
        rows.append([name, estimate(means)])
    return markdown_table(["the surrogate's embedding", "mean agreement"], rows)


def canonical_shares(explainer: Explainer, rankers: Mapping[str, Ranker], examples: Sequence[Example]) -> str:
    """The share of highlights that hold nothing but stand-ins, such as a variable's name or a number."""
    rows = []
    for name, ranker in rankers.items():
        outcomes = []
        for example in examples if name in METHODS else examples[:_PEER_SAMPLE]:
            tokens = explainer.bundle.tokenize(example.text)
            is_canonical = np.array([len(key) > 2 and key[0] == "<" for key in tokens.keys])[tokens.index]
            for start, end in ranker(example.text, explainer.manifest.labels.index(example.label))[:FLIP_AT]:
                inside = (tokens.layer < 0) & (tokens.starts < end) & (tokens.ends > start)
                outcomes.append(bool(inside.any() and is_canonical[inside].all()))
        rows.append([name, rate(outcomes) if outcomes else "no highlights"])
    return markdown_table(["method", "highlights on canonical tokens"], rows)


def _our_ranker(explainer: Explainer, method: Method) -> Ranker:
    def ranker(text: str, target: int) -> list[Extent]:
        spans = explainer.explain(text, method, target=explainer.manifest.labels[target]).spans
        return [(span.start, span.end) for span in spans]

    return ranker


def report(arguments: argparse.Namespace) -> Iterator[str]:
    explainer = whyflag.load(arguments.bundle, device="cpu")
    rankers: dict[str, Ranker] = {method: _our_ranker(explainer, method) for method in METHODS}
    if arguments.peers:
        from whyflag.evaluation.peers import peers

        rankers |= peers(explainer)
    if arguments.example:
        text = read_text(arguments.example)
        result = explainer.explain(text)
        target = explainer.manifest.labels.index(result.label)
        rows = [
            [name, ", ".join(f"`{text[start:end]}`" for start, end in ranker(text, target)[:FLIP_AT])]
            for name, ranker in rankers.items()
        ]
        yield markdown_table([f"{result.label}, score {result.score:.3f}", "highlights, best first"], rows)
    examples = read_examples(arguments.data)
    results = verdicts(explainer, [example.text for example in examples])
    examples = [each for each, result in zip(examples, results, strict=True) if result.label == each.label]
    yield threshold_sweep(explainer, examples)
    yield canonical_shares(explainer, rankers, examples)
    if arguments.other:
        other = whyflag.load(arguments.other, device="cpu").bundle
        yield embedding_comparison(explainer.bundle, other, [example.text for example in examples])


def main() -> None:
    parser = argparse.ArgumentParser(description="Repeat the paper's experiments on a bundle.")
    parser.add_argument("bundle")
    parser.add_argument("data", type=Path, help="labelled examples with rationales")
    parser.add_argument("--example", type=Path, help="a text to explain by each method")
    parser.add_argument("--other", help="the same training with another seed")
    parser.add_argument("--peers", action="store_true", help="also run Captum, LIME and SHAP")
    for table in report(parser.parse_args()):
        print(table, end="\n\n", flush=True)


if __name__ == "__main__":
    main()
