"""Checks a device against the CPU reference, then benchmarks it: `python -m load_tests.device_check`."""

import argparse
import sys
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import torch

import whyflag
from load_tests.device_benchmark import benchmark, try_compiling
from load_tests.measure import SCRIPT, hardware, script_of, varied_scripts
from whyflag.evaluation.invariances import REWRITES
from whyflag.explain.explainer import Explainer
from whyflag.model.bundle import Bundle
from whyflag.model.engines import build_engine
from whyflag.model.manifest import Lstm
from whyflag.model.networks import build_network
from whyflag.schema import Explanation

TOLERANCE = 1e-3  # on scores, weights and agreement; labels and spans must be equal
_ENCODED = REWRITES["-EncodedCommand"](SCRIPT[:600])
_TEXTS = [SCRIPT, SCRIPT[:300], "", "iex $p\n" * 100, _ENCODED, script_of(40_000)]
_TOP_K = (1, 10, 25)


def differences(reference: Explainer, other: Explainer, texts: list[str]) -> int:
    """How many of the texts get another answer, with any number of spans."""
    differing = set()
    for top_k in _TOP_K:
        answers = (each.explain_batch(texts, top_k=top_k) for each in (reference, other))
        for number, pair in enumerate(zip(*answers, strict=True)):
            (places, values), (other_places, other_values) = map(_essentials, pair)
            if places != other_places or not np.allclose(values, other_values, rtol=0, atol=TOLERANCE):
                differing.add(number)
    return len(differing)


def _essentials(answer: Explanation) -> tuple[object, list[float]]:
    """What must be equal, and what must be close."""
    sources = [answer.spans, *(layer.spans for layer in answer.layers)]
    spans = [(n, span) for n, own in enumerate(sources) for span in sorted(own, key=lambda each: each.start)]
    values = [value for _, span in spans for value in (span.weight, span.agreement or 0)]
    return (answer.label, [(n, span.start, span.end) for n, span in spans]), [answer.score, *values]


def with_lstms(bundle: Bundle) -> Bundle:
    """Untrained, which is enough to compare two devices."""
    torch.manual_seed(0)
    shape, manifest = Lstm(hidden=16, max_tokens=100), bundle.manifest
    detector, *surrogates = (build_network(shape, manifest.embedding_size, 2).eval() for _ in range(5))
    manifest = manifest.model_copy(update={"detector": shape, "surrogates": [shape] * 4})
    return replace(bundle, manifest=manifest, detector=detector, surrogates=surrogates)


def candidates(device: str, engines: list[str]) -> Iterator[tuple[str, Explainer, Explainer]]:
    shipped = whyflag.load("powershell", device="cpu").bundle
    convolution = whyflag.load("imdb", device="cpu").bundle
    for name, bundle, engine in [
        ("bag", shipped, "torch"),
        ("autograd, bag", shipped, "autograd"),
        *((f"{each}, convolution", convolution, each) for each in engines),
        ("LSTM", with_lstms(convolution), "autograd"),
    ]:
        moved = replace(bundle, detector=deepcopy(bundle.detector), surrogates=deepcopy(bundle.surrogates))
        yield (
            name,
            Explainer(bundle, build_engine(bundle, "autograd", "cpu")),
            Explainer(moved, build_engine(moved, engine, device)),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", choices=["cuda", "cpu"])
    installed = ["torch", "autograd", "onnx"] if find_spec("onnxruntime") else ["torch", "autograd"]
    parser.add_argument("--engines", nargs="+", default=installed)
    parser.add_argument("--batches", nargs="+", type=int, default=[1, 32, 256, 2048])
    parser.add_argument(
        "--compile",
        nargs="*",
        default=[],
        metavar="MODE",
        help="modes of torch.compile to try on the pass through the networks, such as default",
    )
    arguments, wrong, fast = parser.parse_args(), 0, {}
    print(hardware(), torch.cuda.get_device_name() if torch.cuda.is_available() else "and no GPU")
    for name, reference, other in candidates(arguments.device, arguments.engines):
        texts = [*_TEXTS, *varied_scripts(0 if other.engine.name == "autograd" else 10)]
        wrong += (count := differences(reference, other, texts))
        print(f"{name} on {other.engine.device}: {count} of {len(texts)} answers differ from the reference")
        if other.engine.name != "autograd":
            fast[name] = other
    for name, explainer in fast.items():
        for size in arguments.batches:
            print(f"{name}, in batches of {size}")
            benchmark(explainer, size)
    if "torch, convolution" in fast and arguments.compile:
        print(f"torch.compile, in batches of {max(arguments.batches)}")
        try_compiling(fast["torch, convolution"], max(arguments.batches), arguments.compile)
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
