"""Each engine on the shipped detector, against plain autograd."""

import pytest
import torch

from load_tests.measure import SCRIPT, script_of
from tests.support import (
    CRADLE,
    HARMLESS,
    assert_same_answer,
    encoded_command,
    explainer_of,
    filler,
    random_bundle,
)
from whyflag.errors import SettingsError
from whyflag.model.engines import build_engine
from whyflag.model.runner import TorchRunner
from whyflag.model.stacked import StackedEngine

TEXTS = [CRADLE, "", "iex", HARMLESS, SCRIPT, f"{CRADLE}\n" * 100, encoded_command(CRADLE), script_of(40_000)]


@pytest.mark.parametrize("engine", ["torch", "numba", "onnx"])
def test_every_engine_gives_the_references_answers(powershell, engine):
    reference, fast = (explainer_of(powershell.bundle, name) for name in ("autograd", engine))
    assert fast.engine.name == engine
    for method in ["consensus", "on-manifold", "gradient-x-input"]:
        for pair in zip(
            *(each.explain_batch(TEXTS, method=method) for each in (fast, reference)), strict=True
        ):
            assert_same_answer(*pair)
    exact = explainer_of(powershell.bundle, "torch")
    assert_same_answer(*(each.explain(SCRIPT, "integrated-gradients") for each in (fast, exact)))


def test_onnx_never_falls_back_to_the_cpu(monkeypatch):
    monkeypatch.setattr("whyflag.model.onnx_runner.has_cuda", lambda: False)
    with pytest.raises(SettingsError, match="cuda"):
        build_engine(random_bundle(), "onnx", "cuda")


def test_running_out_of_memory_splits_the_batch():
    class Cramped(TorchRunner):
        def differentiate(self, stretches, targets):
            if len(stretches) > 2:
                raise torch.OutOfMemoryError
            return super().differentiate(stretches, targets)

    bundle = random_bundle()
    texts = [bundle.embed(filler(50, seed)) for seed in range(8)]
    cramped, roomy = (
        StackedEngine([bundle.detector], "cpu", runner=runner).gradients(texts, [1] * 8, ensemble=False)
        for runner in (Cramped, TorchRunner)
    )
    assert [each.positions.tolist() for each in cramped] == [each.positions.tolist() for each in roomy]
