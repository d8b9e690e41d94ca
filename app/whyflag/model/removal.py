"""How far a detector's margin would fall if a token were removed, for each token that has a gradient.

A gradient takes a removed token for a blank one. It misses that the neighbours close up, and that a repeat
or a runner-up takes the token's place. For our own networks both can be worked out with no further pass.
"""

import numpy as np

from whyflag.model.bag.network import BagNetwork
from whyflag.model.bag.terms import Terms
from whyflag.model.classifier import Classifier
from whyflag.model.embedding import Embedded, Floats
from whyflag.model.engine import Gradients, Positions
from whyflag.model.manifest import Bag, Convolution

_LONGEST_EXACT = 4096  # tokens; in a longer text, a convolution's windows take too long to list
# Of a convolution's effects. The gradient gives the rest, or a word that is repeated would have none.
_EXACT_SHARE = 0.7
NEARBY = 100  # tokens within which evidence counts as lying together


def has_closed_form(detector: Classifier) -> bool:
    return isinstance(detector.shape, Bag | Convolution)


def removal_effects(detector: Classifier, text: Embedded, gradients: Gradients, target: int) -> Floats:
    """For any other network, the gradient's own estimate."""
    if len(gradients.positions) and isinstance(detector, BagNetwork):
        assert isinstance(text, Terms)
        return _shared_weights(detector, text, gradients.positions, target)
    if isinstance(detector.shape, Convolution) and 1 < len(text) <= _LONGEST_EXACT:
        exact = _exact_falls(detector, text, gradients.positions, target)
        return _EXACT_SHARE * exact + (1 - _EXACT_SHARE) * gradients.contribution
    return gradients.contribution


def _shared_weights(bag: BagNetwork, text: Terms, positions: Positions, target: int) -> Floats:
    """A term counts until its last occurrence is gone, so its occurrences share its weight equally."""
    first = max(0, positions[0] - NEARBY)
    stop = min(len(text), positions[-1] + NEARBY)
    terms, places, previous = text.occurrences(bag.table, first, stop)
    which = (previous < 0).cumsum() - 1  # occurrences are in order of term
    counts = np.bincount(which)
    shares = bag.weight[terms] / counts[which]
    is_pair = terms >= bag.table.features  # removing either token ends a pair
    totals = np.bincount(places, shares, stop - first)
    totals += np.bincount(places[is_pair] + 1, shares[is_pair], stop - first)
    scale = bag.shape.scale(len(counts))
    return np.asarray(totals[positions - first] * (scale if target == bag.positive else -scale), np.float32)


def _exact_falls(network: Classifier, text: Embedded, positions: Positions, target: int) -> Floats:
    """Only the windows around a token change, so each filter's new peak is theirs or that of the rest."""
    filters, bias, head = map(
        network.arrays().__getitem__, ["convolution.weight", "convolution.bias", "head.weight"]
    )
    count, size, width = filters.shape
    reach, tokens, offsets = width // 2, len(text), np.arange(width)
    products = np.zeros((tokens + 4 * reach, width, count), np.float32)  # with blanks beyond both ends
    taps = filters.transpose(1, 2, 0).reshape(size, -1)
    products[2 * reach : 2 * reach + tokens] = (text.dense() @ taps).reshape(-1, width, count)
    windows = np.full((tokens + 2 * reach + 2, count), -np.inf, np.float32)
    windows[reach + 1 : reach + 1 + tokens] = sum(products[reach + each :][:tokens, each] for each in offsets)
    before, after = np.maximum.accumulate(windows), np.maximum.accumulate(windows[::-1])[::-1]
    peaks = np.maximum(before[positions], after[positions + width + 1])
    for centre in range(-reach, reach):  # from the removed token, among those that are left
        steps = centre - reach + offsets
        closed = sum(
            products[positions + 2 * reach + step + (step >= 0), each] for each, step in enumerate(steps)
        )
        exists = (positions + centre >= 0) & (positions + centre < tokens - 1)
        np.maximum(peaks, closed, out=peaks, where=exists[:, None])
    slopes = (len(head) * head[target] - head.sum(0)) / (len(head) - 1)
    falls: Floats = (np.maximum(before[-1] + bias, 0) - np.maximum(peaks + bias, 0)) @ slopes
    return falls
