"""A convolution's weights as plain arrays. This loads no torch. closed_form.py names the shapes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from whyflag.model.classifier import Classifier
from whyflag.model.embedding import Floats
from whyflag.model.manifest import Convolution


class ConvolutionWeights(Classifier):
    """What a bundle loads. `ConvolutionNetwork` is the same as a torch module."""

    shape: Convolution

    def __init__(self, shape: Convolution, embedding_size: int, classes: int) -> None:
        self.shape = shape
        sizes = {
            "convolution.weight": (shape.filters, embedding_size, shape.width),
            "convolution.bias": (shape.filters,),
            "head.weight": (classes, shape.filters),
            "head.bias": (classes,),
        }
        self._arrays = {name: np.zeros(size, np.float32) for name, size in sizes.items()}

    def arrays(self) -> dict[str, np.ndarray]:
        return self._arrays


class StackedWeights(NamedTuple):
    """Of convolutions of one shape."""

    filters: Floats  # [p, W, M * F]
    taps: Floats  # [M, K, p]: the same weights, a row for each filter and offset
    bias: Floats  # [M, F]
    head: Floats  # [M, C, F]
    head_bias: Floats  # [M, C]

    @classmethod
    def of(cls, networks: Sequence[Classifier]) -> "StackedWeights":
        weights, bias, head, head_bias = (
            np.stack([network.arrays()[name] for network in networks])
            for name in ["convolution.weight", "convolution.bias", "head.weight", "head.bias"]
        )
        models, _, size, width = weights.shape
        filters = np.ascontiguousarray(weights.reshape(-1, size, width).transpose(1, 2, 0))
        taps = np.ascontiguousarray(weights.swapaxes(2, 3)).reshape(models, -1, size)
        return cls(filters, taps, bias, head, head_bias)
