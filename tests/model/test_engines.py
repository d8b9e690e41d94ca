import numpy as np
import pytest
import torch

from tests.support import filler, random_bundle
from whyflag.model.autograd import AutogradEngine
from whyflag.model.engine import LIKELIEST
from whyflag.model.engines import build_engine
from whyflag.model.manifest import Convolution, Lstm
from whyflag.model.networks import margin
from whyflag.model.numpy_runner import NumpyRunner
from whyflag.model.stacked import StackedEngine
from whyflag.model.torch_runner import TorchRunner

TEXTS = [filler(200), "river", "", filler(17, seed=1), "river stone cloud paper " * 40, filler(16, seed=2)]


def assert_same_gradients(actual, expected):
    for own, other in zip(actual, expected, strict=True):
        assert own.positions.tolist() == other.positions.tolist()
        for field in ("logits", "norm", "contribution", "agreement"):
            np.testing.assert_allclose(getattr(own, field), getattr(other, field), atol=1e-5, err_msg=field)


def dense(attribution, length):
    values = np.zeros(length)
    values[attribution[0]] = attribution[1]
    return values


@pytest.mark.parametrize("width", [1, 3, 5])
@pytest.mark.parametrize("labels", ["ab", "abc"])
@pytest.mark.parametrize(("engine", "name"), [("auto", "numpy"), ("numba", "numpy"), ("torch", "torch")])
def test_the_fast_path_equals_autograd(width, labels, engine, name):
    bundle = random_bundle(Convolution(filters=12, width=width), labels)
    texts, targets = [bundle.embed(text) for text in TEXTS], [1, 0, LIKELIEST, LIKELIEST, 0, 1]
    fast, reference = build_engine(bundle, engine, "cpu"), build_engine(bundle, "autograd", "cpu")
    assert (fast.name, type(fast), type(reference)) == (name, StackedEngine, AutogradEngine)
    expected = reference.gradients(texts, targets, ensemble=True)
    assert_same_gradients(fast.gradients(texts, targets, ensemble=True), expected)
    np.testing.assert_allclose(
        fast.logits(texts, ensemble=True), [each.logits for each in expected], atol=1e-5
    )


@pytest.mark.parametrize(
    "shape", [Convolution(filters=12), Lstm(hidden=6, layers=2), Lstm(hidden=6, max_tokens=4)]
)
def test_autograd_equals_finite_differences(shape):
    network = random_bundle(shape, "abc").detector.double()
    engine, step = AutogradEngine([network], "cpu"), 1e-6
    embeddings = torch.randn(9, 8, dtype=torch.float64)

    def value(point):
        return margin(engine.differentiate(network, point, 2)[0][None], torch.tensor([2])).item()

    nudges = torch.eye(embeddings.numel(), dtype=torch.float64).view(-1, 9, 8) * step
    expected = [(value(embeddings + nudge) - value(embeddings - nudge)) / (2 * step) for nudge in nudges]
    gradient = engine.differentiate(network, embeddings, 2)[1]
    assert gradient.abs().max() > 1e-3
    np.testing.assert_allclose(gradient.flatten(), expected, atol=1e-7)


@pytest.mark.parametrize("chunk", [3, 16, 50])
@pytest.mark.parametrize("runner", [NumpyRunner, TorchRunner])
def test_chunks_equal_one_pass(chunk, runner):
    bundle = random_bundle()
    networks, texts = [bundle.detector, *bundle.surrogates], [bundle.embed(text) for text in TEXTS]
    chunked, whole = (StackedEngine(networks, "cpu", each, runner) for each in (chunk, 10**6))
    targets = [1] * len(texts)
    assert_same_gradients(*(engine.gradients(texts, targets, ensemble=True) for engine in (chunked, whole)))


@pytest.mark.parametrize("engine", ["auto", "torch"])
def test_the_exact_path_integral_adds_up_and_matches_the_stepped_one(engine):
    bundle = random_bundle()
    fast, text = build_engine(bundle, engine, "cpu"), bundle.embed(filler(30))
    exact = dense(fast.integrated([text], [1])[0], 30)
    ends = np.diff(fast.logits([text, bundle.embed("")], ensemble=False)[:, 0])[:, 0]
    assert exact.sum() == pytest.approx(ends[0] - ends[1], abs=1e-5)
    stepped = dense(build_engine(bundle, "autograd", "cpu").integrated([text], [1])[0], 30)
    np.testing.assert_allclose(exact, stepped, atol=0.03 * abs(exact).max())


def test_windows_cover_a_text_longer_than_the_network_reads():
    bundle = random_bundle(Lstm(hidden=6, layers=1, max_tokens=8))
    (result,) = build_engine(bundle, device="cpu").gradients([bundle.embed(filler(51))], [1], ensemble=True)
    assert result.positions.tolist() == list(range(51))


def test_an_alerting_network_answers_for_its_worst_window():
    bundle = random_bundle(Lstm(hidden=6, layers=1, max_tokens=8))
    engine, words = AutogradEngine([bundle.detector], "cpu", alert_class=1), filler(20).split()
    texts = [bundle.embed(" ".join(part)) for part in (words, words[:8], words[6:14], words[12:])]
    whole, *windows = np.diff(engine.logits(texts, ensemble=False)[:, 0])[:, 0]
    assert whole == pytest.approx(max(windows), abs=1e-6)
