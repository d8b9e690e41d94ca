"""Adapts a bundle to a few labelled rows, without the corpus that it was trained on."""

import math
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import cast

import numpy as np
import torch

from whyflag.errors import DataError
from whyflag.model.bag.network import BagNetwork, TermEmbedding, bag_networks
from whyflag.model.bag.terms import Terms, pair_codes
from whyflag.model.bundle import Bundle
from whyflag.model.embedding import FeatureRows, TableEmbedding
from whyflag.model.feature_embedding import FeatureEmbedding
from whyflag.model.networks import as_module
from whyflag.text.examples import Example
from whyflag.text.tokens import FeatureTokenizer
from whyflag.training.bag_fit import worst_stretches
from whyflag.training.dataset import Dataset, resampled, tokenize_examples
from whyflag.training.fit import TrainingSet, feature_vectors, fit
from whyflag.training.logistic import Doubles, Rows, fit_logistic
from whyflag.training.recipe import Recipe

_ROUNDS = 8  # each finds every row's worst stretch again
_NEGATIVE_WEIGHT, _POSITIVE_WEIGHT = 40.0, 160.0  # of a row against the prior; a miss is the worse mistake
_IMPORTANCE = 3e5  # the larger, the more the change goes to rare and new terms
_FINE_TUNING = {"learning_rate": 3e-4, "min_steps": 50, "epochs": 2, "weight_decay": 0.0, "snippets": 0}


def adapted(bundle: Bundle, examples: Sequence[Example], recipe: Recipe) -> Bundle:
    """Each surrogate learns from some families of its own, as in training."""
    manifest = bundle.manifest
    tokenizer = cast(FeatureTokenizer, bundle.tokenizer)  # a custom detector is not adapted
    data = tokenize_examples(examples, tokenizer, manifest.labels, needs_every_label=False)
    if isinstance(bundle.embedding, TermEmbedding):
        return _adapted_bags(bundle, _with_terms_of(data, bundle.embedding, tokenizer), data, recipe)
    assert isinstance(bundle.embedding, TableEmbedding)
    if len(set(data.labels.tolist())) < len(manifest.labels):
        raise DataError(f"this model needs examples of every label: {', '.join(manifest.labels)}")
    rows = FeatureRows.from_lists([bundle.embedding.vocabulary.rows(key) for key in data.keys])
    vectors = feature_vectors(FeatureEmbedding.of(bundle.embedding), rows, 0.0)
    training = TrainingSet(data, recipe.model_copy(update=_FINE_TUNING), manifest.positive, vectors, None)
    networks = [as_module(each) for each in deepcopy(bundle.networks)]
    torch.manual_seed(recipe.seed)
    for number, network in enumerate(networks):
        fit(network.requires_grad_(), training, number, f"network {number + 1} of {len(networks)}")
    return replace(bundle, detector=networks[0], surrogates=[*networks[1:]])


def _with_terms_of(data: Dataset, old: TermEmbedding, tokenizer: FeatureTokenizer) -> TermEmbedding:
    """With the rows' own words and pairs added, so that they can be told from what they resemble."""
    words = (next(iter(tokenizer.features(key))) for key in data.keys)
    names = list(dict.fromkeys([*old.vocabulary.names, *words]))
    rows = TermEmbedding(names, old.pairs, tokenizer.features).lookup.features(data.keys)
    codes = np.concatenate([old.table.pairs, *(pair_codes(*rows.of(each)) for each in data.sequences)])
    return TermEmbedding(names, np.unique(codes), tokenizer.features)


def _adapted_bags(bundle: Bundle, embedding: TermEmbedding, data: Dataset, recipe: Recipe) -> Bundle:
    old, thresholds = bundle.embedding, bundle.manifest.thresholds
    assert isinstance(old, TermEmbedding) and thresholds is not None
    pairs = embedding.table.features + embedding.table.pairs.searchsorted(old.table.pairs)
    moved = np.append(np.arange(old.table.features), pairs)
    embedding.importance[moved], embedding.borderline[moved] = old.importance, old.borderline
    features = embedding.lookup.features(data.keys)
    texts = [Terms(index=sequence, features=features) for sequence in data.sequences]
    is_positive = data.labels == bundle.manifest.positive
    # A false alarm must fall below the lower threshold.
    aims = np.where(
        is_positive,
        _log_odds(thresholds.positive),
        _log_odds(thresholds.suspicious or thresholds.positive),
    )
    networks = bag_networks(bundle.manifest, embedding.table)
    for number, (network, before) in enumerate(
        zip(networks, [bundle.detector, *bundle.surrogates], strict=True)
    ):
        assert isinstance(before, BagNetwork)
        network.weight[moved], network.bias[:] = before.weight, before.bias
        _refit(network, embedding, texts, is_positive, resampled(data, recipe, number).weights, aims)
    return replace(bundle, embedding=embedding, detector=networks[0], surrogates=[*networks[1:]])


def _refit(
    network: BagNetwork,
    embedding: TermEmbedding,
    texts: Sequence[Terms],
    is_positive: np.ndarray,
    weights: Doubles,
    aims: Doubles,
) -> None:
    """The least change that gets the rows right. Terms that training rested on cost the most to change.

    The bias moves so that the borderline calibration scripts keep their mean score.
    """
    start, bias = network.weight.astype(float), network.bias
    first_bias = float(bias[network.positive] - bias[1 - network.positive])
    spread = (1 + _IMPORTANCE * embedding.importance.astype(float)) ** -0.5
    weights = weights * np.where(is_positive, _POSITIVE_WEIGHT, _NEGATIVE_WEIGHT) / _ROUNDS
    rows, shift = None, 0.0
    for rounds in range(1, _ROUNDS + 1):
        found = Rows(worst_stretches(network, texts), is_positive, weights)
        rows = rows.joined(found) if rows else found
        offsets = rows.values @ start + first_bias - np.tile(aims, rounds)
        change, shift = fit_logistic(rows, spread, offsets, -embedding.borderline.astype(float))
        network.weight[:] = start + change
    bias[network.positive] += shift


def _log_odds(score: float) -> float:
    return math.log(score / (1 - score))
