"""The library beside Captum, on one bundle in one run: `python -m load_tests.benchmark [DATA...]`."""

import argparse
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import torch

import whyflag
from load_tests.measure import hardware, median_over, report, scripts_of_4_kb
from whyflag.evaluation import peers
from whyflag.explain.explainer import Explainer
from whyflag.explain.pipeline import Job
from whyflag.model.engines import build_engine
from whyflag.schema import Options

Work = dict[str, Callable[[str], object]]


def highlights(explainer: Explainer, text: str) -> object:
    """What a peer also does: from the text to its ranking, with no rules and no second score."""
    return explainer.find([Job(explainer.reader.read(text), Options())])


def beside_peers(explainer: Explainer, texts: list[str]) -> None:
    labels = explainer.manifest.labels
    targets: dict[str, int] = {}

    def whole_answer(text: str) -> None:
        targets[text] = labels.index(explainer.explain(text).target)

    def ranked_by(name: str, text: str) -> object:
        return peers.peers(explainer)[name](text, targets[text])

    work: Work = {
        "the model's explanation": partial(highlights, explainer),
        "the same, with warm caches as the peers have": partial(highlights, explainer),
        "reading and tokenizing alone": explainer.reader.read,
        "the whole answer": whole_answer,
        **{name: partial(ranked_by, name) for name in peers.peers(explainer) if name.startswith("Captum")},
    }
    for name, seconds in (times := median_over(work, texts)).items():
        report(name, seconds, times["the model's explanation"])


def engines(default: Explainer, texts: list[str]) -> None:
    extras = ["onnx"] if find_spec("onnxruntime") else []
    work: Work = {"reading": default.reader.read}
    for name in ["auto", "torch", *extras, "autograd"]:
        engine = build_engine(default.bundle, name, "cpu")
        work[engine.name] = partial(highlights, Explainer(default.bundle, engine))
    for name, seconds in (times := median_over(work, texts)).items():
        report(f"{default.model.name}, {name}", seconds, times["numpy"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="*", type=Path, help="labelled scripts; default: generated ones")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--quick", action="store_true", help="only check that it works")
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    print(hardware())
    explainer = whyflag.load("powershell", device="cpu")
    texts = scripts_of_4_kb(arguments.data, 2 if arguments.quick else 100)
    beside_peers(explainer, texts)
    for each in [] if arguments.quick else [explainer, whyflag.load("imdb", device="cpu")]:
        engines(each, texts)


if __name__ == "__main__":
    main()
