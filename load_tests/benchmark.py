"""The library beside Captum, LIME and SHAP, on one bundle in one run: `python -m load_tests.benchmark`."""

import argparse
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from itertools import count

import torch

import whyflag
from load_tests.measure import SCRIPT, hardware, median_seconds, report, script_of, yardstick
from whyflag.evaluation import peers
from whyflag.explain.explainer import Explainer
from whyflag.model.embedding import Embedded
from whyflag.model.engine import Engine
from whyflag.model.engines import build_engine
from whyflag.schema import MAX_TEXT_CHARACTERS

Work = dict[str, Callable[[], object]]


def passes(engine: Engine, embedded: Embedded) -> Work:
    def fresh() -> list[Embedded]:  # an engine may keep the products of the vectors that it saw last
        return [replace(embedded, vectors=embedded.vectors.view())]

    return {
        f"{engine.name}: ensemble forward": lambda: engine.logits(fresh(), ensemble=True),
        f"{engine.name}: ensemble forward and gradient": lambda: engine.gradients(
            fresh(), [1], ensemble=True
        ),
    }


def with_new_words() -> Iterator[str]:
    """The script, with one word in ten unseen each time. Known words' keys and vectors are remembered."""
    pieces = re.split(r"(?<=[a-z]{3})(?=[ \n])", SCRIPT)
    parts = ["".join(pieces[start : start + 10]) for start in range(0, len(pieces), 10)]
    return (f"x{number}".join(parts) for number in count())


def beside_peers(default: Explainer, rounds: int, in_full: bool) -> None:
    bundle, embedded = default.bundle, default.bundle.embed(SCRIPT)
    engines = [
        "autograd",
        "torch",
        *(["numba"] * bool(find_spec("numba"))),
        *(["onnx"] * bool(in_full and find_spec("onnxruntime"))),
    ]
    work: Work = {"whyflag": partial(default.explain, SCRIPT)}
    work["whyflag, without its rules"] = partial(Explainer(bundle, default.engine).explain, SCRIPT)
    texts = with_new_words()
    work["whyflag, with unseen words"] = lambda: default.explain(next(texts))
    work["Captum integrated gradients"] = partial(peers.captum_ranking, default, SCRIPT, 1)
    work["yardstick"] = yardstick()
    for name in engines:
        engine = build_engine(bundle, name, "cpu")
        work[f"{name}: explanation"] = partial(
            Explainer(bundle, engine, knowledge=default.knowledge).explain, SCRIPT
        )
        work |= passes(engine, embedded)
    work["tokenizing and embedding"] = partial(bundle.embed, SCRIPT)
    times = median_seconds(work, rounds)
    if in_full:
        slow: Work = {
            name: partial(ranker, SCRIPT, 1)
            for name, ranker in peers.peers(default).items()
            if name != "Captum"
        }
        times |= median_seconds(slow, 1, turn=3)
    print(f"{len(SCRIPT)} characters, {len(embedded)} tokens; whyflag's engine is {default.engine.name}")
    for name, seconds in times.items():
        report(name, seconds, times["whyflag"])


def scaling(explainer: Explainer, largest: int) -> None:
    print("Each size, and its time over that of a tenth of it")
    for size in (100_000, 1_000_000, MAX_TEXT_CHARACTERS):
        if size <= largest:
            work: Work = {
                str(each): partial(explainer.explain, script_of(each)) for each in (size, size // 10)
            }
            report(f"{size:,} characters", *median_seconds(work, 3).values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--quick", action="store_true", help="only check that it works")
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    print(hardware())
    explainer = whyflag.load("powershell", device="cpu")
    beside_peers(explainer, 1 if arguments.quick else 15, not arguments.quick)
    scaling(explainer, 100_000 if arguments.quick else MAX_TEXT_CHARACTERS)


if __name__ == "__main__":
    main()
