"""Chooses the device and the engine for a bundle."""

import torch

from whyflag.errors import SettingsError
from whyflag.model.autograd import AutogradEngine
from whyflag.model.bundle import Bundle
from whyflag.model.engine import Engine
from whyflag.model.networks import ConvolutionNetwork
from whyflag.model.stacked import StackedEngine


def choose_device(wanted: str) -> str:
    if wanted == "cpu" or (wanted == "auto" and not torch.cuda.is_available()):
        return "cpu"
    if not torch.cuda.is_available():
        raise SettingsError("the device cuda was asked for, and torch finds no CUDA device")
    # TF32 keeps three digits, too few to pick the same peaks as the CPU.
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cuda.matmul.allow_tf32 = False
    return "cuda"


def build_engine(bundle: Bundle, engine: str = "auto", device: str = "auto") -> Engine:
    manifest, networks = bundle.manifest, [bundle.detector, *bundle.surrogates]
    convolutions = [network for network in networks if isinstance(network, ConvolutionNetwork)]
    stackable = len(convolutions) == len(networks) and set(manifest.surrogates) <= {manifest.detector}
    if stackable and engine != "autograd":
        return StackedEngine(convolutions, choose_device(device))
    raises_alerts = manifest.thresholds is not None and manifest.thresholds.suspicious is not None
    return AutogradEngine(networks, choose_device(device), manifest.positive if raises_alerts else None)
