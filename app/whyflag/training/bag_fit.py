"""Fits bags: a detector on all the data, and each surrogate on a resample of its own."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from tqdm import tqdm

from whyflag.model.bag.engine import BagEngine
from whyflag.model.bag.network import BagNetwork, TermEmbedding
from whyflag.model.bag.terms import TermLookup, Terms, pair_codes
from whyflag.model.embedding import Vocabulary
from whyflag.model.engine import Positions
from whyflag.text.facts import FACT
from whyflag.training.dataset import Dataset, build_vocabulary, example_weights, resampled
from whyflag.training.logistic import Doubles, Rows, fit_logistic, term_values
from whyflag.training.recipe import Recipe

_TOTAL_WEIGHT = 10_000  # of the examples, so that the prior is as strong for any number of them
_MINING_ROUNDS = 2
_FACT_SPREAD = 2  # a fact is one term, where a word is many
_JOINED_SHARE = 0.2  # of the total weight
_JOINED_PARTS, _LONGEST_PART = 12, 300  # negatives in one joined text, and tokens in each


def build_terms(data: Dataset, features: Callable[[str], Iterable[str]], recipe: Recipe) -> TermEmbedding:
    """The features and pairs that enough families use. Labels play no part in it."""
    names = build_vocabulary(data, features, recipe)
    rows = TermLookup(Vocabulary(names, features)).features(data.keys)
    by_family = defaultdict[int, list[Positions]](list)
    for family, sequence in zip(data.families.tolist(), data.sequences, strict=True):
        by_family[family].append(pair_codes(*rows.of(sequence)))
    codes, families = np.unique(
        np.concatenate([np.unique(np.concatenate(each)) for each in by_family.values()]), return_counts=True
    )
    return TermEmbedding(names, codes[families >= recipe.min_families], features)


def fit_bags(
    networks: Sequence[BagNetwork], embedding: TermEmbedding, data: Dataset, recipe: Recipe, first: int = 0
) -> None:
    """`first` is the first network's number. Number 0 is the detector."""
    features, (positive,) = embedding.lookup.features(data.keys), {each.positive for each in networks}
    texts = [Terms(index=sequence, features=features) for sequence in data.sequences]
    whole = term_values(((each, 0, len(each)) for each in texts), embedding.table, networks[0].shape)
    is_fact = np.zeros(len(embedding.table), bool)
    is_fact[: embedding.table.features] = [each.startswith(FACT) for each in embedding.vocabulary.names]
    for number, network in enumerate(tqdm(networks, "fitting", unit="model", disable=None), first):
        weights = (
            example_weights(resampled(data, recipe, number), recipe, positive) * _TOTAL_WEIGHT / len(texts)
        )
        drawn = np.flatnonzero(weights)
        rows = Rows(whole[drawn], data.labels[drawn] == positive, weights[drawn])
        _fit(network, [texts[each] for each in drawn], rows, recipe, is_fact)
        if number == 0:
            embedding.importance[:] = _importance(rows)


def worst_stretches(network: BagNetwork, texts: Sequence[Terms]) -> sparse.csr_array:
    """A row for each text's most suspicious stretch."""
    found = BagEngine([network]).stretches(texts, ensemble=False)
    places = ((text, int(each.starts[0]), int(each.ends[0])) for text, each in zip(texts, found, strict=True))
    return term_values(places, network.table, network.shape)


def _fit(
    network: BagNetwork, texts: Sequence[Terms], rows: Rows, recipe: Recipe, is_fact: NDArray[np.bool_]
) -> None:
    """First on whole texts, then with each negative's worst stretch too: any part of it is harmless.

    No fact weighs less than nothing, so that doing more harm never lowers a score through its facts.
    """
    # Squared, so that many everyday terms that lean a little cannot add up to an alert in a long stretch.
    spread = recipe.prior_spread * _log_ratios(rows) ** 2 * np.where(is_fact, _FACT_SPREAD, 1)
    sizes = np.fromiter(map(len, texts), int)
    long = np.flatnonzero(~rows.is_positive & (sizes > network.shape.stretches[0]))
    joined = _joined(texts, rows.weights * (~rows.is_positive & (sizes < _LONGEST_PART)), recipe.seed)
    mined = [*(texts[each] for each in long.tolist()), *joined]
    mined_weights = np.append(
        rows.weights[long], [_JOINED_SHARE * rows.weights.sum() / len(joined) for _ in joined]
    )
    for rounds_left in range(_MINING_ROUNDS, -1, -1):
        weights, bias = fit_logistic(rows, spread, 0.0, never_negative=is_fact)
        network.weight[:] = weights
        network.bias[network.positive] = bias
        if rounds_left:
            rows = rows.joined(
                Rows(worst_stretches(network, mined), np.zeros(len(mined), bool), mined_weights)
            )


def _joined(texts: Sequence[Terms], weights: Doubles, seed: int) -> list[Terms]:
    """Texts drawn by these weights and set end to end, since harmless scripts stay so in any company."""
    if not (count := np.count_nonzero(weights) // _JOINED_PARTS):
        return []
    drawn = np.random.default_rng(seed).choice(len(texts), (count, _JOINED_PARTS), p=weights / weights.sum())
    return [replace(texts[0], index=np.concatenate([texts[each].index for each in own])) for own in drawn]


def _log_ratios(rows: Rows) -> Doubles:
    """Naive Bayes' evidence for each term, which scales its prior (Wang and Manning, ACL 2012)."""
    present = (rows.values > 0).T
    shares = [
        (present @ (rows.weights * side) + 1) / max((rows.weights * side).sum(), 1)
        for side in (rows.is_positive, ~rows.is_positive)
    ]
    return np.asarray(np.log(shares[0] / shares[1]))


def _importance(rows: Rows) -> Doubles:
    """The mean square of each term's value, with both classes weighing the same."""
    sides = [
        rows.weights * side / (rows.weights * side).sum() for side in (rows.is_positive, ~rows.is_positive)
    ]
    return np.asarray(rows.values.power(2).T @ (sides[0] + sides[1]) / 2)
