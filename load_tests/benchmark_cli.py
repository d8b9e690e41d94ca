"""`whyflag explain` on one core and on two, on Linux: `python -m load_tests.benchmark_cli [DATA...]`."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

from load_tests.measure import hardware, varied_scripts
from whyflag.text.examples import read_examples


def explain_on(cores: set[int], export: Path) -> tuple[float, bytes]:
    """The seconds, start-up included, and the output."""
    command = [sys.executable, "-m", "whyflag", "explain", str(export), "--format", "json"]
    environment = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    started = time.perf_counter()
    finished = subprocess.run(
        command, env=environment, stdout=subprocess.PIPE, preexec_fn=lambda: os.sched_setaffinity(0, cores)
    )
    assert finished.returncode in (0, 1)
    return time.perf_counter() - started, finished.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="*", type=Path, help="labelled scripts; default: generated ones")
    parser.add_argument("--scripts", type=int, default=5000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    texts = [each.text for path in arguments.data for each in read_examples(path)]
    numbered = zip(range(arguments.scripts), cycle(texts or varied_scripts(arguments.scripts)), strict=False)
    first, second, *_ = sorted(os.sched_getaffinity(0))
    print(hardware())
    with tempfile.TemporaryDirectory() as folder:
        export = Path(folder, "scripts.jsonl")  # one file, so that no script is left where it could be run
        export.write_text("".join(json.dumps({"ScriptBlockText": text}) + "\n" for _, text in numbered))
        ratios = []
        for _ in range(arguments.rounds):
            (one, output), (two, other) = (explain_on(cores, export) for cores in ({first}, {first, second}))
            ratios.append(one / two)
            print(
                f"one core {one:.1f} s, two cores {two:.1f} s; the same output: {output == other}", flush=True
            )
    print(f"{arguments.scripts:,} scripts: {statistics.median(ratios):.2f} times as fast on two cores")


if __name__ == "__main__":
    main()
