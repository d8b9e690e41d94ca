"""The engines that need torch."""

from collections.abc import Callable
from importlib.util import find_spec

import torch

from whyflag.errors import SettingsError, needs_extra
from whyflag.model.autograd import AutogradEngine
from whyflag.model.bag.network import BagNetwork
from whyflag.model.bag.torch_pass import TorchBagEngine
from whyflag.model.bundle import Bundle
from whyflag.model.closed_form import StackedPass
from whyflag.model.engine import Engine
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


def build_torch_engine(bundle: Bundle, engine: str, device: str, threads: int | None) -> Engine:
    """Bags, and convolutions of one shape, have a closed form. Autograd serves the rest."""
    if threads:
        torch.set_num_threads(threads)
    manifest, networks = bundle.manifest, bundle.networks
    convolutions = [each for each in networks if isinstance(each, ConvolutionNetwork)]
    stackable = len(convolutions) == len(networks) and set(manifest.surrogates) <= {manifest.detector}
    bags = [each for each in networks if isinstance(each, BagNetwork)]
    if engine == "autograd" or not (stackable or bags):
        return AutogradEngine(networks, choose_device(device), manifest.alert_class)
    if bags:
        return TorchBagEngine(bags, choose_device(device))

    if engine == "auto":  # the order that docs/performance.md measured
        engine = "numba" if choose_device(device) == "cpu" and find_spec("numba") else "torch"
    runner = _runner(engine)  # first, so that a missing extra is named
    return StackedEngine(convolutions, _device_for(engine, device), name=engine, runner=runner)


def _runner(engine: str) -> Callable[[StackedPass, str], Runner]:
    if engine == "numba":
        with needs_extra("numba"):
            from whyflag.model.numba_runner import NumbaRunner
        return NumbaRunner
    if engine == "onnx":
        with needs_extra("onnx"):
            import onnxscript  # noqa: F401  # torch would import it only in the middle of the export

            from whyflag.model.onnx_runner import OnnxRunner
        return OnnxRunner
    return TorchRunner


def _device_for(engine: str, wanted: str) -> str:
    if engine == "onnx":  # it can have CUDA where torch has none, and the reverse
        from whyflag.model.onnx_runner import has_cuda

        return wanted if wanted != "auto" else "cuda" if has_cuda() and torch.cuda.is_available() else "cpu"
    return "cpu" if engine == "numba" else choose_device(wanted)
