"""Chooses the device and the engine for a bundle. Only those that need torch import it."""

from whyflag.errors import SettingsError
from whyflag.model.bag.engine import BagEngine
from whyflag.model.bag.network import BagNetwork
from whyflag.model.bundle import Bundle
from whyflag.model.engine import Engine
from whyflag.model.stacked import StackedEngine

_NUMPY = ("auto", "numba")  # `numba` is another name for it


def build_engine(
    bundle: Bundle, engine: str = "auto", device: str = "auto", threads: int | None = None
) -> Engine:
    """`threads` is torch's number for the whole process, so it is set only when it is given.

    Most of a bag's or a convolution's time is on the host, and NumPy lets every worker share it. So
    they go to a GPU only when that is asked for.
    """
    if engine == "numba" and device == "cuda":
        raise SettingsError("the engine numba runs on the CPU only")
    bags = [each for each in bundle.networks if isinstance(each, BagNetwork)]
    if bags and device == "auto":
        device = "cpu"
    if bags and device == "cpu" and engine != "autograd":  # no other runtime is faster for a running sum
        return BagEngine(bags)
    if bundle.manifest.is_stackable and device != "cuda" and engine in _NUMPY:
        return StackedEngine(bundle.networks)

    from whyflag.model.torch_engines import build_torch_engine

    return build_torch_engine(bundle, engine, device, threads)
