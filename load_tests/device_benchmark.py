"""The rates that device_check.py reports."""

from collections.abc import Callable
from functools import partial
from random import Random

import torch

from load_tests.measure import SCRIPT, median_seconds
from whyflag.explain.explainer import Explainer
from whyflag.explain.methods import consensus
from whyflag.explain.methods.case import Case
from whyflag.explain.methods.consensus import padded_layout, padded_search, search
from whyflag.explain.methods.consensus.padded_phrases import Picks
from whyflag.explain.methods.consensus.tuning import TUNED
from whyflag.model.padded import PaddedModel, Shape
from whyflag.schema import Options


def varied_scripts(count: int) -> list[str]:
    """As long as the script, from its lines drawn at random. A batch needs the rounds of its hardest text."""
    lines, random = SCRIPT.splitlines(), Random(0)
    return ["\n".join(random.choices(lines, k=len(lines))) for _ in range(count)]


def benchmark(explainer: Explainer, size: int) -> None:
    texts, engine = varied_scripts(size), explainer.engine
    cases = _cases(explainer, texts)
    work: dict[str, Callable[[], object]] = {
        "whole explanations, from text": partial(explainer.explain_batch, texts),
        "after the first pass, a text at a time": partial(search.rank, engine, cases, TUNED),
    }
    if model := consensus.padded_model(engine):
        on_device = partial(_from_token_ids, padded_search.search, model)
        work["after the first pass, padded, with the copy to the device"] = lambda: on_device(
            _upload(model, cases)
        ).on_host()
        work["every pass and pick, from token ids on the device"] = partial(on_device, _upload(model, cases))
    _report(size, work)


def try_compiling(explainer: Explainer, size: int, modes: list[str]) -> None:
    """The search's loops stay in Python, and each function that they call is compiled."""
    model = consensus.padded_model(explainer.engine)
    assert model is not None
    batch = _upload(model, _cases(explainer, varied_scripts(size)))
    plain = partial(_from_token_ids, padded_search.search, model, batch)
    expected = _places(plain())
    for mode in modes:
        torch.compiler.reset()
        compiled = partial(_from_token_ids, torch.compile(padded_search.search, mode=mode), model, batch)
        try:
            wrong = sum(own != other for own, other in zip(_places(compiled()), expected, strict=True))
            _report(size, {"not compiled": plain, f"{mode}: {wrong} texts' picks differ": compiled})
        except RuntimeError as error:  # only a trial: the service compiles nothing
            print(f"  {mode} failed: {error}")


def _cases(explainer: Explainer, texts: list[str]) -> list[Case]:
    return [case for _, case in explainer.cases([explainer.prepare(text, Options()) for text in texts])]


@torch.inference_mode()
def _upload(model: PaddedModel, cases: list[Case]) -> padded_layout.Batch:
    longest = max(map(padded_layout.size_of, cases))
    length = min(each for each in model.buckets.lengths if each >= longest)
    return padded_layout.upload(cases, Shape(len(cases), length), model.device)


@torch.inference_mode()
def _from_token_ids(rank: Callable[..., Picks], model: PaddedModel, batch: padded_layout.Batch) -> Picks:
    """Copying the picks back also waits for the device."""
    return Picks(*(field.cpu() for field in rank(model, batch)))


def _places(picks: Picks) -> list[list[tuple[int, int]]]:
    return [[(first, last) for first, last, _ in own] for own in picks.on_host()]


def _report(size: int, work: dict[str, Callable[[], object]]) -> None:
    for name, seconds in median_seconds(work, rounds=3).items():
        print(f"  {name:<60}{size / seconds:>8.0f} a second", flush=True)
