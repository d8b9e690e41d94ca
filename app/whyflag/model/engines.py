"""Chooses the device and the engine for a bundle."""

from collections.abc import Callable
from importlib.util import find_spec

import torch

from whyflag.errors import SettingsError, needs_extra
from whyflag.model.autograd import AutogradEngine
from whyflag.model.bag.engine import BagEngine, BagRunner, StretchPass, torch_runner
from whyflag.model.bag.network import BagNetwork
from whyflag.model.bundle import Bundle
from whyflag.model.closed_form import StackedPass
from whyflag.model.engine import Engine
from whyflag.model.manifest import Manifest
from whyflag.model.networks import ConvolutionNetwork
from whyflag.model.runner import Runner, TorchRunner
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
    """Bags, and convolutions of one shape, have a closed form. Autograd serves the rest."""
    if engine == "numba" and device == "cuda":
        raise SettingsError("the engine numba runs on the CPU only")
    manifest, networks = bundle.manifest, [bundle.detector, *bundle.surrogates]
    convolutions = [network for network in networks if isinstance(network, ConvolutionNetwork)]
    stackable = len(convolutions) == len(networks) and set(manifest.surrogates) <= {manifest.detector}
    bags = [network for network in networks if isinstance(network, BagNetwork)]
    if engine == "autograd" or not (stackable or bags):
        return AutogradEngine(networks, choose_device(device), alert_class(manifest))

    if engine == "auto":  # the order that docs/performance.md measured
        gains_from_numba = not bags and choose_device(device) == "cpu"
        engine = "numba" if gains_from_numba and find_spec("numba") else "torch"
    runner, bag_runner = _runners(engine)  # first, so that a missing extra is named
    if bags:
        return BagEngine(bags, _device_for(engine, device), name=engine, runner=bag_runner)
    return StackedEngine(convolutions, _device_for(engine, device), name=engine, runner=runner)


def alert_class(manifest: Manifest) -> int | None:
    return manifest.positive if manifest.thresholds and manifest.thresholds.suspicious else None


def _runners(
    engine: str,
) -> tuple[Callable[[StackedPass, str], Runner], Callable[[StretchPass, str], BagRunner]]:
    if engine == "numba":
        with needs_extra("numba"):
            from whyflag.model.bag.numba_runner import numba_runner
            from whyflag.model.numba_runner import NumbaRunner
        return NumbaRunner, numba_runner
    if engine == "onnx":
        with needs_extra("onnx"):
            import onnxscript  # noqa: F401  # torch would import it only in the middle of the export

            from whyflag.model.onnx_runner import OnnxRunner, onnx_bag_runner
        return OnnxRunner, onnx_bag_runner
    return TorchRunner, torch_runner


def _device_for(engine: str, wanted: str) -> str:
    if engine == "onnx":  # it can have CUDA where torch has none, and the reverse
        from whyflag.model.onnx_runner import has_cuda

        return wanted if wanted != "auto" else "cuda" if has_cuda() and torch.cuda.is_available() else "cpu"
    return "cpu" if engine == "numba" else choose_device(wanted)
