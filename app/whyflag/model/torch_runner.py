"""The stacked pass in torch, on any device."""

from collections.abc import Sequence

import numpy as np
import torch

from whyflag.model.closed_form import StackedPass
from whyflag.model.convolution import StackedWeights
from whyflag.model.engine import Positions
from whyflag.model.packing import Packed
from whyflag.model.runner import PackedRunner


class TorchRunner(PackedRunner):
    name = "torch"

    def __init__(self, weights: StackedWeights, device: str) -> None:
        self.stacked, self._device = StackedPass(weights).to(device), device

    @torch.inference_mode()
    def run_forward(self, packed: Packed, texts: int) -> Sequence[np.ndarray]:
        vectors, tokens, windows, owner = self._on_device(*packed.inputs)
        return [each.cpu().numpy() for each in self.stacked.classify(vectors, tokens, windows, owner, texts)]

    @torch.inference_mode()
    def run_whole(self, packed: Packed, targets: Positions) -> Sequence[np.ndarray]:
        result = self.stacked.forward(*self._on_device(*packed.inputs, targets))
        return [each.cpu().numpy() for each in (result.logits, result.touched, result.values)]

    def _on_device(self, *arrays: np.ndarray) -> list[torch.Tensor]:
        return [torch.from_numpy(array).to(self._device) for array in arrays]
