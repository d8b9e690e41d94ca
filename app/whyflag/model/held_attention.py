"""A gradient that suits transformers, after Ali et al., "XAI for Transformers" (ICML 2022).

Attention weights, each normalisation's scale and each activation's gate are held constant. The network is
then linear in its input, and gradient times input shares its output out among the tokens.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_CONSTANT = {functional.softmax, torch.softmax, Tensor.softmax, torch.rsqrt}  # `rsqrt` is an RMS norm's scale
_GATED = {functional.gelu, functional.silu, torch.tanh}


class HeldAttention(TorchFunctionMode):
    """Within it, values are the same and gradients differ. It holds for one thread."""

    def __torch_function__(
        self, func: Callable[..., Any], types: object, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if func is functional.layer_norm:
            return _layer_norm(*args, **kwargs)
        if func in _CONSTANT:
            return func(args[0].detach(), *args[1:], **kwargs)
        if func in _GATED:
            fixed = args[0].detach()
            return args[0] * (func(fixed.clone(), *args[1:], **kwargs) / fixed).nan_to_num(0.0)
        return func(*args, **kwargs)


def _layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    axes = tuple(range(-len(normalized_shape), 0))
    centred = input - input.mean(axes, keepdim=True)
    scaled = centred * (centred.detach().square().mean(axes, keepdim=True) + eps).rsqrt()
    scaled = scaled if weight is None else scaled * weight
    return scaled if bias is None else scaled + bias
