"""Each engine on the shipped detector, against plain autograd."""

import subprocess
import sys
from functools import partial

import numpy as np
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
from whyflag.explain.explainer import Explainer
from whyflag.model.bag.engine import BagEngine
from whyflag.model.bag.torch_pass import TorchBagEngine
from whyflag.model.engines import build_engine
from whyflag.model.manifest import Lstm
from whyflag.model.memory import PassBudget
from whyflag.model.stacked import StackedEngine
from whyflag.model.torch_runner import TorchRunner

TEXTS = [CRADLE, "", "iex", HARMLESS, SCRIPT, f"{CRADLE}\n" * 100, encoded_command(CRADLE), script_of(20_000)]


@pytest.mark.parametrize("engine", ["auto", "torch", "numba", "onnx"])
def test_a_bag_runs_in_numpy_on_a_cpu_whichever_fast_engine_is_set(powershell, engine):
    assert explainer_of(powershell.bundle, engine).engine.name == "numpy"


def test_a_plain_service_loads_every_shipped_model_without_torch():
    code = (
        "import sys; from whyflag.api.app import create_app; from whyflag.settings import Settings;"
        "registry = create_app(Settings()).state.service.registry;"
        f"print(registry.get('powershell').explain({CRADLE!r}).label,"
        "registry.get('imdb').explain('An awful film').label, 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "malicious negative False\n"


@pytest.mark.parametrize("engine", ["auto", "torch"])
def test_the_shipped_convolution_gives_the_references_answers(imdb, engine):
    texts = [
        "A dull, awful film. " * 30,
        "",
        "Superb acting, and a plot that never drags.",
        script_of(40_000),
    ]
    fast, reference = (explainer_of(imdb.bundle, each) for each in (engine, "autograd"))
    for method in ["consensus", "on-manifold"]:
        answers = (each.explain_batch(texts, method=method) for each in (fast, reference))
        for pair in zip(*answers, strict=True):
            assert_same_answer(*pair)


@pytest.mark.parametrize("build", [BagEngine, partial(TorchBagEngine, device="cpu")], ids=["numpy", "torch"])
def test_every_engine_gives_the_references_answers(powershell, build):
    bundle = powershell.bundle
    reference, fast = explainer_of(bundle, "autograd"), Explainer(bundle, build(bundle.networks))
    for method in ["consensus", "on-manifold", "gradient-x-input"]:
        for pair in zip(
            *(each.explain_batch(TEXTS, method=method) for each in (fast, reference)), strict=True
        ):
            assert_same_answer(*pair)
    # The reference sums the path in steps, so it is close to the exact integral and not equal.
    embedded = powershell.bundle.embed(SCRIPT)
    exact, stepped = np.zeros((2, len(embedded)))
    for attribution, each in [(exact, fast), (stepped, reference)]:
        ((positions, values),) = each.engine.integrated([embedded], [1])
        attribution[positions] = values
    np.testing.assert_allclose(exact, stepped, atol=0.02 * abs(stepped).max())
    assert abs(stepped).max() > 0.1


def test_onnx_gives_the_same_answers_with_several_threads(request):
    request.addfinalizer(lambda: torch.set_num_threads(1))
    bundle, texts = random_bundle(), [filler(100, seed) for seed in range(50)]
    expected = explainer_of(bundle).explain_batch(texts)
    fast = Explainer(bundle, build_engine(bundle, "onnx", "cpu", threads=4))
    for pair in zip(fast.explain_batch(texts), expected, strict=True):
        assert_same_answer(*pair)


def test_running_out_of_memory_splits_the_batch():
    class Cramped(TorchRunner):
        def differentiate(self, segments, targets):
            if len(segments) > 2:
                raise torch.OutOfMemoryError
            return super().differentiate(segments, targets)

    bundle = random_bundle()
    texts = [bundle.embed(filler(50, seed)) for seed in range(8)]
    cramped, roomy = (
        StackedEngine([bundle.detector], "cpu", runner=runner).gradients(texts, [1] * 8, ensemble=False)
        for runner in (Cramped, TorchRunner)
    )
    assert [each.positions.tolist() for each in cramped] == [each.positions.tolist() for each in roomy]


def test_running_out_of_memory_splits_a_texts_windows():
    bundle = random_bundle(Lstm(hidden=6, layers=1, max_tokens=100))
    texts, sizes = [bundle.embed(filler(1000))], []

    def cramped(_, inputs):
        sizes.append(len(inputs[0]))
        if sizes[-1] > 5:
            raise torch.OutOfMemoryError

    def answers():
        engines = [build_engine(bundle, device="cpu") for _ in range(2)]
        (gradients,) = engines[0].gradients(texts, [1], ensemble=False)
        return [*gradients.contribution, *engines[1].logits(texts, ensemble=False).flat]

    expected = answers()
    bundle.detector.register_forward_pre_hook(cramped)
    assert answers() == pytest.approx(expected, abs=1e-6)
    assert max(sizes) == 13


def test_a_device_with_no_memory_at_all_is_an_error():
    def fail():
        raise torch.OutOfMemoryError

    budget = PassBudget(4096)
    with pytest.raises(torch.OutOfMemoryError):
        budget.run(fail)
    assert budget.tokens == 4096


def test_passes_grow_again_once_memory_is_back(caplog):
    budget = PassBudget(4096)

    def cramped():
        if budget.tokens > 1024:
            raise torch.OutOfMemoryError

    budget.run(cramped)
    assert "cut to 1024 tokens" in caplog.text
    sizes = [budget.run(lambda: budget.tokens) for _ in range(400)]
    assert sizes == [1024] * 99 + [2048] * 100 + [4096] * 201
