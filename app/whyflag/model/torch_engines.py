"""The engines that need torch."""

import torch

from whyflag.errors import SettingsError, needs_extra
from whyflag.model.autograd import AutogradEngine
from whyflag.model.bag.network import BagNetwork
from whyflag.model.bag.torch_pass import TorchBagEngine
from whyflag.model.bundle import Bundle
from whyflag.model.engine import Engine
from whyflag.model.stacked import StackedEngine
from whyflag.model.torch_runner import TorchRunner


def choose_device(wanted: str) -> str:
    if wanted == "cpu" or (wanted == "auto" and not torch.cuda.is_available()):
        return "cpu"
    if not torch.cuda.is_available():
        needs = f"a driver for CUDA {torch.version.cuda}" if torch.version.cuda else "a CUDA build of torch"
        raise SettingsError(
            f"the device cuda was asked for, and torch finds none: it needs a GPU and {needs}"
        )
    # TF32 keeps three digits, too few to pick the same peaks as the CPU.
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cuda.matmul.allow_tf32 = False
    return "cuda"


def build_torch_engine(bundle: Bundle, engine: str, device: str, threads: int | None) -> Engine:
    """Bags, and convolutions of one shape, have a closed form. Autograd serves the rest."""
    if threads:
        torch.set_num_threads(threads)
    manifest, networks = bundle.manifest, bundle.networks
    bags = [each for each in networks if isinstance(each, BagNetwork)]
    if engine == "autograd" or not (manifest.is_stackable or bags):
        return AutogradEngine(networks, choose_device(device), manifest.alert_class)
    if bags:
        return TorchBagEngine(bags, choose_device(device))
    if engine != "onnx":
        return StackedEngine(networks, choose_device(device), runner=TorchRunner)

    with needs_extra("onnx"):
        import onnxscript  # noqa: F401  # torch would import it only in the middle of the export

        from whyflag.model.onnx_runner import OnnxRunner, has_cuda
    if device == "auto":  # it can have CUDA where torch has none, and the reverse
        device = choose_device(device) if has_cuda() else "cpu"
    return StackedEngine(networks, device, runner=OnnxRunner)
