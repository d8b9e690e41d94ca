"""Tokenized examples, their vocabulary, and the batches that are drawn from them."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from whyflag.errors import DataError
from whyflag.model.embedding import UNKNOWN
from whyflag.model.engine import Positions
from whyflag.text.examples import Example
from whyflag.text.tokenizers import tokenize
from whyflag.text.tokens import Integers, Tokenizer
from whyflag.training.recipe import Recipe
from whyflag.training.snippets import Snippets

_SHORTEST_CROP = 40
_LONGEST_HOST = 4000  # tokens of a negative example that are set around a planted one


@dataclass(frozen=True)
class Dataset:
    keys: list[str]
    sequences: list[Integers]  # into keys
    labels: Positions
    families: Positions
    weights: NDArray[np.float64]  # each example's own; see `example_weights`


def tokenize_examples(
    examples: Sequence[Example], tokenizer: Tokenizer, labels: list[str], needs_every_label: bool = True
) -> Dataset:
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    families: defaultdict[object, int] = defaultdict(count().__next__)
    sequences, kept, weights = [], [], []
    for position, example in enumerate(tqdm(examples, desc="tokenizing", unit="text", disable=None)):
        tokens = tokenize(example.text, tokenizer)
        if len(tokens):
            sequences.append(np.array([numbers[key] for key in tokens.keys], np.int32)[tokens.index])
            kept.append((labels.index(example.label), families[example.family or position]))
            weights.append(example.sample_weight)
    missing = set(range(len(labels))) - {label for label, _ in kept}
    if missing and (needs_every_label or not kept):
        raise DataError(f"no example labelled {labels[min(missing)]!r} has any text to read")
    classes, groups = np.array(kept, np.int64).reshape(-1, 2).T
    return Dataset(list(numbers), sequences, classes, groups, np.array(weights, np.float64))


def resampled(data: Dataset, recipe: Recipe, number: int) -> Dataset:
    """What network `number` learns from: the detector everything, a surrogate its own families."""
    if number == 0:
        return data
    random, drawn = np.random.default_rng([recipe.seed, number, 1]), np.zeros(data.families.max() + 1, bool)
    for label in np.unique(data.labels):
        families = np.unique(data.families[data.labels == label])
        drawn[random.choice(families, math.ceil(recipe.surrogate_share * len(families)), replace=False)] = (
            True
        )
    return replace(data, weights=data.weights * drawn[data.families])


def without_unweighted(data: Dataset) -> Dataset:
    kept = np.flatnonzero(data.weights)
    sequences = [data.sequences[each] for each in kept]
    return Dataset(data.keys, sequences, data.labels[kept], data.families[kept], data.weights[kept])


def build_vocabulary(data: Dataset, features: Callable[[str], Iterable[str]], recipe: Recipe) -> list[str]:
    """The features that occur in the most families."""
    keys_of_family: defaultdict[int, set[int]] = defaultdict(set)
    for family, sequence in zip(data.families.tolist(), data.sequences, strict=True):
        keys_of_family[family].update(np.unique(sequence).tolist())
    features_of_key = [tuple(features(key)) for key in data.keys]
    seen: Counter[str] = Counter()
    for keys in keys_of_family.values():
        seen.update({feature for key in keys for feature in features_of_key[key]})
    ranked = sorted((name for name in seen if seen[name] >= recipe.min_families), key=lambda n: (-seen[n], n))
    return [UNKNOWN, *ranked[: recipe.vocabulary_size - 1]]


class Batch(NamedTuple):
    sequences: list[Integers]
    unplanted: list[Integers]  # for the first sequences, the parts that the teacher is to label
    labels: Positions


def step_count(data: Dataset, recipe: Recipe) -> int:
    return max(recipe.min_steps, recipe.epochs * -(-len(data.labels) // recipe.batch_size))


def example_weights(data: Dataset, recipe: Recipe, positive: int | None) -> NDArray[np.float64]:
    """With a mean of 1. A large family counts for little more than a small one."""
    weights = data.weights * np.bincount(data.families)[data.families].astype(np.float64) ** -0.75
    if recipe.positive_share is not None and positive is not None:
        is_positive = data.labels == positive
        weights[is_positive] *= recipe.positive_share / weights[is_positive].sum()
        weights[~is_positive] *= (1 - recipe.positive_share) / weights[~is_positive].sum()
    return np.asarray(weights / weights.mean(), np.float64)


def batches(
    data: Dataset, recipe: Recipe, positive: int | None, random: np.random.Generator
) -> Iterator[Batch]:
    # Evenly spaced draws give each example its due number of turns, where random ones would miss some.
    wanted, edges = (
        step_count(data, recipe) * recipe.batch_size,
        example_weights(data, recipe, positive).cumsum(),
    )
    order = random.permutation(
        np.searchsorted(edges, (np.arange(wanted) + random.random()) / wanted * edges[-1])
    )
    hosts = np.flatnonzero(data.labels != positive)
    # Long hosts hide the most, and most negatives are short.
    host_edges = np.sqrt([len(data.sequences[each]) for each in hosts]).cumsum()
    snippets = None
    if recipe.snippets and positive is not None:
        positives = [data.sequences[each] for each in np.flatnonzero(data.labels == positive)]
        snippets = Snippets(positives, [data.sequences[each] for each in hosts], len(data.keys))
    for chosen in order.reshape(-1, recipe.batch_size):
        parts = [data.sequences[each] for each in chosen]
        for place in np.flatnonzero(random.random(len(chosen)) < recipe.crop_share):
            parts[place] = _cropped(parts[place], recipe.crop_least, random)
        sequences = list(parts)
        for place in np.flatnonzero(
            random.random(len(chosen)) < recipe.planted_share * (positive is not None)
        ):
            host = hosts[np.searchsorted(host_edges, random.random() * host_edges[-1])]
            sequences[place] = _planted(parts[place], data.sequences[host], random)
        labels = data.labels[chosen]
        if snippets is not None:
            sequences += [snippets.draw(random) for _ in range(recipe.snippets)]
            labels = np.append(labels, data.labels[hosts[:1]].repeat(recipe.snippets))
        yield Batch(sequences, parts, labels)


def _planted(sequence: Integers, host: Integers, random: np.random.Generator) -> Integers:
    start = random.integers(max(1, len(host) - _LONGEST_HOST))
    host = host[start : start + _LONGEST_HOST]
    place = random.integers(len(host) + 1)
    return np.concatenate([host[:place], sequence, host[place:]])


def _cropped(sequence: Integers, least: float, random: np.random.Generator) -> Integers:
    length = max(_SHORTEST_CROP, int(len(sequence) * random.uniform(least, 1)))
    start = random.integers(max(1, len(sequence) - length + 1))
    return sequence[start : start + length]
