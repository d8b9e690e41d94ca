"""Checks a device against the CPU reference, then benchmarks it: `python -m load_tests.device_check`."""

import argparse
import sys
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import numpy as np
import torch

import whyflag
from load_tests.measure import SCRIPT, hardware, median_seconds, script_of
from whyflag.explain.explainer import Explainer
from whyflag.model.bundle import Bundle
from whyflag.model.engines import build_engine
from whyflag.model.manifest import Lstm
from whyflag.model.networks import build_network
from whyflag.schema import Options

TOLERANCE = 1e-3  # on scores, weights and agreement; labels and spans must be equal
_TEXTS = [SCRIPT, SCRIPT[:300], "", "iex $p\n" * 100, script_of(40_000)]


def differences(reference: Explainer, other: Explainer) -> int:
    """How many of the texts get another answer."""
    count = 0
    for pair in zip(reference.explain_batch(_TEXTS), other.explain_batch(_TEXTS), strict=True):
        places = [(each.label, sorted((span.start, span.end) for span in each.spans)) for each in pair]
        values = [
            [each.score, *sorted(s.weight for s in each.spans), *sorted(s.agreement or 0 for s in each.spans)]
            for each in pair
        ]
        count += places[0] != places[1] or not np.allclose(values[0], values[1], rtol=0, atol=TOLERANCE)
    return count


def with_lstms(bundle: Bundle) -> Bundle:
    """Untrained, which is enough to compare two devices."""
    torch.manual_seed(0)
    shape, manifest = Lstm(hidden=16, max_tokens=100), bundle.manifest
    detector, *surrogates = (build_network(shape, manifest.embedding_size, 2).eval() for _ in range(5))
    manifest = manifest.model_copy(update={"detector": shape, "surrogates": [shape] * 4})
    return replace(bundle, manifest=manifest, detector=detector, surrogates=surrogates)


def candidates(device: str, engines: list[str]) -> Iterator[tuple[str, Explainer, Explainer]]:
    shipped = whyflag.load("powershell", device="cpu").bundle
    for name, bundle, engine in [
        *((each, shipped, each) for each in engines),
        ("LSTM", with_lstms(shipped), "autograd"),
    ]:
        moved = replace(bundle, detector=deepcopy(bundle.detector), surrogates=deepcopy(bundle.surrogates))
        yield (
            name,
            Explainer(bundle, build_engine(bundle, "autograd", "cpu")),
            Explainer(moved, build_engine(moved, engine, device)),
        )


def benchmark(explainer: Explainer, size: int) -> str:
    jobs = [explainer.prepare(SCRIPT, Options()) for _ in range(size)]
    gradients, explanations = median_seconds(
        {
            "gradients": partial(
                explainer.engine.gradients, [job.embedded for job in jobs], [1] * size, ensemble=True
            ),
            "explanations": partial(explainer.find, jobs),
        },
        rounds=3,
    ).values()
    rates = f"{size / gradients:.0f} ensemble gradients or {size / explanations:.0f} explanations a second"
    return f"  batches of {size}, from tokens: {rates}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", choices=["cuda", "cpu"])
    parser.add_argument(
        "--engines", nargs="+", default=["torch", "autograd", *["onnx"] * bool(find_spec("onnxruntime"))]
    )
    parser.add_argument("--batches", nargs="+", type=int, default=[1, 32, 512])
    arguments, wrong = parser.parse_args(), 0
    print(hardware(), torch.cuda.get_device_name() if torch.cuda.is_available() else "and no GPU")
    for name, reference, other in candidates(arguments.device, arguments.engines):
        wrong += (count := differences(reference, other))
        print(f"{name} on {other.engine.device}: {count} of {len(_TEXTS)} answers differ from the reference")
        for size in arguments.batches if other.engine.name != "autograd" else []:
            print(benchmark(other, size), flush=True)
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
