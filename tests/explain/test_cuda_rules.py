"""The padded rounds under rules that CUDA has and a CPU lacks."""

from itertools import cycle

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from load_tests.device_benchmark import varied_scripts
from tests.explain.padded_support import SMALL, assert_same_picks, cases_of, padded_explainer
from tests.support import CRADLE, HARMLESS, encoded_command, random_bundle
from whyflag.explain.methods.consensus import padded_layout, padded_search
from whyflag.model.engines import build_engine
from whyflag.model.padded import Buckets, Shape
from whyflag.model.stacked import StackedEngine


class DivisionByReciprocal(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        if operation.overloadpacket.__name__ == "div" and isinstance(args[1], int | float):
            return args[0] * float(1 / np.float32(args[1]))
        return operation(*args, **kwargs or {})


def test_picks_do_not_depend_on_how_a_division_rounds(powershell):
    padded = padded_explainer(powershell.bundle)
    texts = [f"{script[:2000]}\n{CRADLE}" for script in varied_scripts(4)]
    cases = cases_of(padded, [(text, top_k, None) for text in texts for top_k in (24, 25, 48, 49)])
    with DivisionByReciprocal():
        assert_same_picks(padded, cases)


class OneDevice(TorchDispatchMode):
    """Refuses to mix devices. Tensors on `meta` hold no data, so the host's questions get set answers."""

    def __init__(self):
        super().__init__()
        self._answers = cycle([1, 0, 1, 0, 0, 1, 1, 1])  # two rounds, then widening

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        if operation.overloadpacket.__name__ == "_local_scalar_dense":
            return next(self._answers)
        devices = {each.device for each in tree_leaves(args) if torch.is_tensor(each) and each.dim()}
        assert len(devices) <= 1, operation
        return operation(*args, **kwargs or {})


def test_no_tensor_is_left_on_the_host(powershell):
    cases = cases_of(powershell, [(text, 3, None) for text in (CRADLE, HARMLESS, encoded_command(CRADLE))])
    networks = [powershell.bundle.detector, *powershell.bundle.surrogates]
    model = StackedEngine(networks, "meta", chunk=4096, buckets=SMALL).padded
    with OneDevice():
        picks = padded_search.search(model, padded_layout.upload(cases, Shape(4, 256), model.device))
    assert [field.device.type for field in picks] == ["meta"] * 3


@pytest.mark.parametrize(("device", "expected"), [("cuda", Buckets()), ("cpu", None)])
def test_only_a_gpu_pads_by_default(monkeypatch, device, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr("whyflag.model.engines.StackedEngine", lambda *_, buckets, **__: buckets)
    assert build_engine(random_bundle(), "torch", device) == expected
