"""Sets a trained bundle's thresholds from data."""

import math
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyflag.explain.methods.on_manifold import suggest_threshold
from whyflag.explain.policy import SHORT_TEXT
from whyflag.model.bag.network import BagNetwork, TermEmbedding
from whyflag.model.bundle import Bundle
from whyflag.model.engine import LIKELIEST
from whyflag.model.engines import build_engine
from whyflag.model.manifest import Thresholds
from whyflag.text.document import WINDOWS_COMMANDS
from whyflag.text.languages import read_document
from whyflag.training.bag_fit import worst_stretches

_ABOVE = 1e-3  # keeps a threshold clear of the example that sets it, whatever the rounding
_NORM_SAMPLE = 100
_BORDERLINE_SHARE = 0.05
_SMALLEST_GROUP = 200


def cutoff(negative_margins: NDArray[np.floating], rate: float) -> float:
    """The lowest margin that flags no more than this share of the negative examples."""
    return float(np.sort(negative_margins)[-int(rate * len(negative_margins)) - 1]) + _ABOVE


def calibrated(
    bundle: Bundle, negatives: Sequence[str], rate: float, suspicious_rate: float | None
) -> Bundle:
    """Shift each network's output so that a score of 0.5 flags this share of texts that it never saw.

    One threshold then serves the detector and its surrogates' votes alike.
    """
    positive = bundle.manifest.positive
    assert positive is not None
    # Whether there is a suspicious threshold decides how a fixed-length network's windows combine.
    marked = _with(bundle, thresholds=Thresholds(positive=0.5, suspicious=suspicious_rate and 0.5))
    engine = build_engine(marked, device="cpu")
    texts, kinds = zip(*(_embedded_with_kind(bundle, text) for text in negatives), strict=True)
    logits = np.concatenate([engine.logits([text], ensemble=True) for text in texts])
    margins = logits[..., positive] - logits[..., 1 - positive]  # [N, M]
    groups = _groups(np.array(kinds))
    cutoffs = [max(cutoff(column[each], rate) for each in groups) for column in margins.T]
    for network, shift in zip(bundle.networks, cutoffs, strict=True):
        network.arrays()["head.bias"][positive] -= shift
    if isinstance(bundle.embedding, TermEmbedding) and isinstance(bundle.detector, BagNetwork):
        highest = np.argsort(-margins[:, 0])[: math.ceil(_BORDERLINE_SHARE * len(margins))]
        borderline = worst_stretches(bundle.detector, [texts[each] for each in highest])
        bundle.embedding.borderline[:] = borderline.mean(0)
    if suspicious_rate is None:
        return marked
    lower = max(cutoff(margins[each, 0], suspicious_rate) for each in groups) - cutoffs[0]
    return _with(
        bundle, thresholds=Thresholds(positive=0.5, suspicious=max(1e-9, float(1 / (1 + np.exp(-lower)))))
    )


def _embedded_with_kind(bundle: Bundle, text: str) -> tuple[Any, str]:
    document = read_document(text, bundle.tokenizer.language)
    kind = "short" if document.language != "plain" and len(text) <= SHORT_TEXT else "other"
    embedded = bundle.embedding.embed(bundle.tokenizer.tokenize(document))
    return embedded, "commands" if document.language in WINDOWS_COMMANDS else kind


def _groups(kinds: NDArray[np.str_]) -> list[NDArray[np.bool_]]:
    """A rate must hold for short scripts and for the others alike, where there are enough to tell.

    Windows commands are then left out, since the model has no say on them.
    """
    groups = [kinds == "short", kinds == "other"]
    return groups if min(map(np.sum, groups)) >= _SMALLEST_GROUP else [np.ones(len(kinds), bool)]


def with_norm_threshold(bundle: Bundle, texts: Sequence[str]) -> Bundle:
    """Record the gate of `on-manifold` that suits this data set."""
    sample = [bundle.embed(text) for text in Random(0).sample(texts, min(len(texts), _NORM_SAMPLE))]
    results = build_engine(bundle, device="cpu").gradients(sample, [LIKELIEST] * len(sample), ensemble=False)
    norms = [each.norm / each.norm.max() for each in results if len(each.norm)]
    return (
        _with(bundle, norm_threshold=round(suggest_threshold(np.concatenate(norms)), 6)) if norms else bundle
    )


def _with(bundle: Bundle, **fields: object) -> Bundle:
    return replace(bundle, manifest=bundle.manifest.model_copy(update=fields))
