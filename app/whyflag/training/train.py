"""Trains a detector and its surrogates on one embedding, and returns them as a bundle."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from whyflag.errors import DataError
from whyflag.model.bag.network import bag_networks
from whyflag.model.bag.terms import SLOTS
from whyflag.model.behaviour_facts import BehaviourTokenizer, training_tokenizer
from whyflag.model.bundle import Bundle
from whyflag.model.embedding import FeatureRows
from whyflag.model.feature_embedding import FeatureEmbedding
from whyflag.model.manifest import NAME_PATTERN, Bag, Manifest, Thresholds, TokenizerRef
from whyflag.model.networks import Network, build_network
from whyflag.model.torch_engines import choose_device
from whyflag.text.examples import Example, read_examples, with_labels
from whyflag.text.tokens import FeatureTokenizer
from whyflag.training.bag_fit import build_terms, fit_bags
from whyflag.training.calibrate import calibrated, with_norm_threshold
from whyflag.training.dataset import build_vocabulary, tokenize_examples
from whyflag.training.fit import TrainingSet, feature_vectors, fit
from whyflag.training.recipe import Recipe
from whyflag.training.rewrites import with_rewrites

_USUAL_POSITIVE_LABELS = ("malicious", "positive", "true", "yes", "1", "label_1")


@dataclass(frozen=True)
class Files:
    """Examples, by the file or folder that they came from."""

    by_path: dict[Path, list[Example]]

    @classmethod
    def read(cls, paths: Iterable[Path]) -> "Files":
        return cls({path: read_examples(path) for path in paths})

    @property
    def examples(self) -> list[Example]:
        return [example for examples in self.by_path.values() for example in examples]

    def with_labels(self, labels: Sequence[str]) -> "Files":
        return Files({path: with_labels(examples, labels) for path, examples in self.by_path.items()})

    def record(self) -> list[dict[str, Any]]:
        """For the manifest: what the data was, with none of its text and no folder names."""
        return [
            {
                "name": path.resolve().name,
                "sha256": hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None,
                "labels": Counter(sorted(example.label for example in examples)),
                "sources": Counter(sorted(example.source for example in examples if example.source)),
            }
            for path, examples in self.by_path.items()
        ]


def choose_labels(found: Iterable[str], positive_label: str | None) -> tuple[list[str], str | None]:
    """Spellings that differ only in letter case are one label, in lower case if any is."""
    spelled = {label.lower(): label for label in sorted(set(found))}
    labels = sorted(spelled.values())
    listed = ", ".join(map(repr, labels[:10]))
    if len(labels) < 2:
        raise DataError(f"training needs at least two labels, and the data has only {listed}")
    if len(labels) > 2:
        if positive_label is not None:
            raise DataError(f"a positive label needs exactly two labels, and the data has {listed}")
        return labels, None
    usual = [label for label in labels if label.lower() in _USUAL_POSITIVE_LABELS]
    if positive_label:
        positive_label = spelled.get(positive_label.lower())
    elif len(usual) == 1:
        positive_label = usual[0]
    if positive_label not in labels:
        raise DataError(f"say with --positive-label which of these is to be flagged: {listed}")
    return labels, positive_label


def check_name(name: str) -> None:
    if not re.fullmatch(NAME_PATTERN, name):
        raise DataError("give a --name of at most 64 letters, digits, dots, dashes and underscores")


def train_bundle(
    data: Files,
    calibration: Files,
    recipe: Recipe,
    name: str,
    version: str = "1",
    positive_label: str | None = None,
    device: str = "auto",
) -> Bundle:
    check_name(name)
    labels, positive_label = choose_labels([each.label for each in data.examples], positive_label)
    data, calibration = data.with_labels(labels), calibration.with_labels(labels)
    negatives = [example.text for example in calibration.examples if example.label != positive_label]
    if calibration.examples and (
        positive_label is None or recipe.false_positive_rate is None or not negatives
    ):
        raise DataError("calibration needs two labels, negative examples and a --false-positive-rate")
    if recipe.suspicious_rate and recipe.suspicious_rate < (recipe.false_positive_rate or 0):
        raise DataError("the suspicious rate must be at least the false-positive rate")
    if isinstance(recipe.architecture, Bag) and positive_label is None:
        raise DataError("a bag needs exactly two labels; use --architecture convolution")
    tokenizer = training_tokenizer(recipe.tokenizer)
    lowest_format = 2 if isinstance(recipe.architecture, Bag) else 1
    manifest = Manifest(
        format_version=3 if isinstance(tokenizer, BehaviourTokenizer) else lowest_format,
        name=name,
        version=version,
        labels=labels,
        positive_label=positive_label,
        thresholds=None if positive_label is None else Thresholds(positive=0.5),
        tokenizer=TokenizerRef(name=recipe.tokenizer, version=tokenizer.version),
        embedding_size=SLOTS if isinstance(recipe.architecture, Bag) else recipe.embedding_size,
        detector=recipe.architecture,
        surrogates=[recipe.architecture] * recipe.surrogates,
        training={
            "settings": recipe.model_dump(),
            "data": data.record(),
            "calibration": calibration.record(),
        },
    )
    bundle = _fit_all(manifest, tokenizer, data.examples, recipe, choose_device(device))
    if negatives and recipe.false_positive_rate:
        bundle = calibrated(bundle, negatives, recipe.false_positive_rate, recipe.suspicious_rate)
    return with_norm_threshold(bundle, [example.text for example in data.examples])


def _fit_all(
    manifest: Manifest, tokenizer: FeatureTokenizer, examples: list[Example], recipe: Recipe, device: str
) -> Bundle:
    if recipe.rewrites and manifest.positive_label is not None:
        examples = with_rewrites(examples, manifest.positive_label, recipe.seed)
    data = tokenize_examples(examples, tokenizer, manifest.labels)
    if isinstance(recipe.architecture, Bag):
        terms = build_terms(data, tokenizer.features, recipe)
        bags = bag_networks(manifest, terms.table)
        fit_bags(bags, terms, data, recipe)
        return Bundle(manifest, tokenizer, terms, bags[0], [*bags[1:]])

    torch.manual_seed(recipe.seed)
    embedding = FeatureEmbedding(
        build_vocabulary(data, tokenizer.features, recipe), recipe.embedding_size, tokenizer.features
    )
    torch.nn.init.normal_(embedding.table, std=recipe.initial_spread)
    rows = FeatureRows.from_lists([embedding.vocabulary.rows(key) for key in data.keys])
    vectors = feature_vectors(embedding.to(device), rows, recipe.word_dropout)
    training = TrainingSet(data, recipe, manifest.positive, vectors, rows)

    detector = build_network(recipe.architecture, recipe.embedding_size, len(manifest.labels)).to(device)
    fit(detector, training, 0, "detector", [embedding.table])
    # Gradients can only be compared in one embedding's coordinates, so the surrogates get the detector's.
    embedding.requires_grad_(False)
    surrogates = fit_surrogates(manifest, training, device)
    return Bundle(manifest, tokenizer, embedding.cpu(), detector.cpu(), surrogates)


def fit_surrogates(manifest: Manifest, training: TrainingSet, device: str) -> list[Network]:
    surrogates = []
    for number, shape in enumerate(manifest.surrogates, start=1):
        network = build_network(shape, manifest.embedding_size, len(manifest.labels)).to(device)
        fit(network, training, number, f"surrogate {number} of {len(manifest.surrogates)}")
        surrogates.append(network.cpu())
    return surrogates
