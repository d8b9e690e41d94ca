"""Makes a bundle of someone's own detector, with surrogates trained on its embedding."""

from dataclasses import replace

import numpy as np
import torch
from tqdm import tqdm

from whyflag.errors import DataError
from whyflag.model.bundle import Bundle
from whyflag.model.custom import TOKENIZER_NAMES, Detector, WrappedDetector
from whyflag.model.manifest import Custom, Manifest, Thresholds, TokenizerRef
from whyflag.schema import MALICIOUS
from whyflag.text.examples import Example, with_labels
from whyflag.training.dataset import Dataset
from whyflag.training.fit import TrainingSet
from whyflag.training.recipe import Recipe
from whyflag.training.train import Files, check_name, choose_labels, fit_surrogates


def wrap_detector(
    detector: Detector,
    adapter: str,
    data: Files,
    recipe: Recipe,
    name: str,
    version: str = "1",
    positive_label: str | None = None,
    device: str = "cpu",
    language: str = "plain",
) -> Bundle:
    """With no data there are no surrogates."""
    check_name(name)
    labels, wrapped = list(detector.labels), WrappedDetector(detector, language)
    _, positive_label = choose_labels(labels, positive_label)
    if language != "plain" and positive_label:  # so that the rules, which speak of malice, share the verdict
        labels = [MALICIOUS if each == positive_label else "benign" for each in labels]
        positive_label = MALICIOUS
    manifest = Manifest(
        name=name,
        version=version,
        labels=labels,
        positive_label=positive_label,
        thresholds=None if positive_label is None else Thresholds(positive=0.5),
        tokenizer=TokenizerRef(name=TOKENIZER_NAMES[language], version=wrapped.version),
        embedding_size=wrapped.vectors(np.zeros(1, np.int64)).shape[1],
        detector=Custom(adapter=adapter),
        surrogates=[recipe.architecture] * recipe.surrogates if data.examples else [],
        training={"settings": recipe.model_dump(), "data": data.record()} if data.examples else {},
    )
    bundle = Bundle(manifest, wrapped, wrapped, wrapped, [])
    if not data.examples:
        return bundle
    torch.manual_seed(recipe.seed)
    dataset = _token_ids(detector, data.examples, labels)
    training = TrainingSet(
        dataset, recipe, manifest.positive, lambda ids, _: wrapped.vectors(ids).to(device), None
    )
    return replace(bundle, surrogates=fit_surrogates(manifest, training, device))


def _token_ids(detector: Detector, examples: list[Example], own_labels: list[str]) -> Dataset:
    """The examples can have the detector's labels or the bundle's."""
    number_of = {label: number for each in (own_labels, detector.labels) for number, label in enumerate(each)}
    sequences, labels = [], []
    for example in tqdm(with_labels(examples, list(number_of)), desc="tokenizing", unit="text", disable=None):
        if ids := [each for _, _, word in detector.words(example.text) for each in word]:
            sequences.append(np.array(ids, np.int32))
            labels.append(number_of[example.label])
    if len(set(labels)) < 2:
        raise DataError("surrogates need examples with text, of at least two labels")
    return Dataset([], sequences, np.array(labels), np.arange(len(labels)), np.ones(len(labels)))
