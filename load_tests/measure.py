"""The benchmarks' inputs, timing and fixed yardstick."""

import platform
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from random import Random

import torch
from torch import nn

from whyflag.cores import usable_cores
from whyflag.text.examples import read_examples

SCRIPT = Path(__file__).with_name("script.ps1").read_text()

_YARDSTICK_TOKENS = 787
_YARDSTICK_STEPS = 50


def script_of(size: int) -> str:
    """Copies of the script, each with some names of its own, as a long script keeps bringing new words."""
    copies = range(size // len(SCRIPT) + 1)
    return "".join(
        SCRIPT.replace("Write-Log", f"Write-Log{n}").replace("$disk", f"$disk{n}") for n in copies
    )[:size]


def varied_scripts(count: int) -> list[str]:
    """As long as the script, from its lines drawn at random."""
    lines, random = SCRIPT.splitlines(), Random(0)
    return ["\n".join(random.choices(lines, k=len(lines))) for _ in range(count)]


def scripts_of_4_kb(paths: Sequence[Path], count: int) -> list[str]:
    """From labelled files, those nearest in length. With no files, generated ones."""
    texts = list(dict.fromkeys(each.text for path in paths for each in read_examples(path)))
    return sorted(texts, key=lambda text: abs(len(text) - 4000))[:count] or varied_scripts(count)


def median_over(work: Mapping[str, Callable[[str], object]], texts: Sequence[str]) -> dict[str, float]:
    """Each job's median time. Each gets each text once, and the first job meets it with cold caches."""
    times: dict[str, list[float]] = {name: [] for name in work}
    for text in [SCRIPT, *texts]:
        for name, job in work.items():
            started = time.perf_counter()
            job(text)
            times[name].append(time.perf_counter() - started)
    return {name: statistics.median(own[1:]) for name, own in times.items()}


def median_seconds(
    work: Mapping[str, Callable[[], object]], rounds: int, turn: float = 0.1
) -> dict[str, float]:
    """Each job's median time. They take turns, so that a change in the machine's speed falls on all alike."""
    times: dict[str, list[float]] = {name: [] for name in work}
    for job in work.values():
        job()  # a first call may compile, or fill a cache
    for _ in range(rounds):
        for name, job in work.items():
            until = (now := time.perf_counter()) + turn
            while now < until:
                started = now
                job()
                times[name].append((now := time.perf_counter()) - started)
    return {name: statistics.median(own) for name, own in times.items()}


def yardstick() -> Callable[[], torch.Tensor]:
    """Integrated gradients on a plain convolution of a fixed size, so that no model can flatter a ratio."""
    convolution, head = nn.Conv1d(64, 96, 5, padding=2), nn.Linear(96, 1)
    embeddings, steps = torch.randn(64, _YARDSTICK_TOKENS), torch.linspace(0, 1, _YARDSTICK_STEPS)

    def run() -> torch.Tensor:
        path = (steps[:, None, None] * embeddings).requires_grad_()
        (gradient,) = torch.autograd.grad(head(convolution(path).relu().max(2).values).sum(), path)
        return (gradient.mean(0) * embeddings).sum(0)

    return run


def hardware() -> str:
    details = Path("/proc/cpuinfo")
    lines = details.read_text().splitlines() if details.exists() else []
    name = next(
        (line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.processor()
    )
    return f"{name}, {usable_cores()} cores; torch {torch.__version__}, {torch.get_num_threads()} thread(s)"


def report(name: str, seconds: float, base: float | None = None) -> None:
    print(f"{name:<52}{1000 * seconds:>10.2f} ms" + (f"{seconds / base:>10.2f}x" if base else ""), flush=True)
