"""The rates that device_check.py reports."""

from collections.abc import Callable
from functools import partial

import torch

from load_tests.measure import median_seconds, varied_scripts
from whyflag.explain.explainer import Explainer
from whyflag.model.convolution import StackedWeights
from whyflag.model.stacked import StackedEngine
from whyflag.model.torch_runner import TorchRunner


def benchmark(explainer: Explainer, size: int) -> None:
    texts = varied_scripts(size)
    embedded = [explainer.bundle.embed(text) for text in texts]
    work: dict[str, Callable[[], object]] = {
        "whole explanations, from text": partial(explainer.explain_batch, texts),
        "reading alone, in one process": lambda: [explainer.bundle.embed(text) for text in texts],
        "the ensemble's gradients alone": partial(
            explainer.engine.gradients, embedded, [1] * size, ensemble=True
        ),
    }
    _report(size, work)


def try_compiling(explainer: Explainer, size: int, modes: list[str]) -> None:
    """Only a trial, on convolutions: the service compiles nothing."""
    bundle, texts = explainer.bundle, varied_scripts(size)
    for mode in modes:
        torch.compiler.reset()
        engine = StackedEngine(bundle.networks, explainer.device, runner=partial(_compiled_runner, mode))
        contenders = {"not compiled": explainer, mode: Explainer(bundle, engine)}
        try:
            _report(size, {name: partial(each.explain_batch, texts) for name, each in contenders.items()})
        except RuntimeError as error:
            print(f"  {mode} failed: {error}")


def _compiled_runner(mode: str, weights: StackedWeights, device: str) -> TorchRunner:
    stacked = (runner := TorchRunner(weights, device)).stacked
    stacked.forward = torch.compile(stacked.forward, mode=mode, dynamic=True)  # type: ignore[method-assign]
    return runner


def _report(size: int, work: dict[str, Callable[[], object]]) -> None:
    for name, seconds in median_seconds(work, rounds=3).items():
        print(f"  {name:<60}{size / seconds:>8.0f} a second", flush=True)
