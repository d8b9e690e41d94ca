"""`whyflag triage` on a large export, or beside a peer: `python -m load_tests.benchmark_triage --help`."""

import argparse
import json
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import psutil

from load_tests.measure import hardware, report, varied_scripts

_TRIAGE = [sys.executable, "-m", "whyflag", "triage", "--format", "json"]


def write_export(path: Path, size: int) -> None:
    """As in a fleet's log, most scripts repeat: one event in a hundred has a new one."""
    scripts = varied_scripts(200)
    with path.open("w") as file:
        for number in count():
            text = scripts[number % len(scripts)] + (f"\nGet-Item {number}" if number % 100 == 0 else "")
            size -= file.write(json.dumps({"Computer": f"pc{number % 500}", "ScriptBlockText": text}) + "\n")
            if size <= 0:
                return


def large_export(megabytes: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        export, notes = Path(folder, "export.jsonl"), Path(folder, "notes")
        write_export(export, megabytes * 10**6)
        started, peak, first_note = time.perf_counter(), 0, None
        with notes.open("w") as errors:
            process = psutil.Popen([*_TRIAGE, str(export)], stdout=subprocess.DEVNULL, stderr=errors)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(True)]))
            if first_note is None and notes.stat().st_size:
                first_note = time.perf_counter() - started
            time.sleep(0.05)
        assert process.returncode in (0, 1), notes.read_text()
    print(f"{megabytes:,} MB in {time.perf_counter() - started:.0f} s; at most {peak / 1e6:.0f} MB resident")
    print(f"first progress: {'none' if first_note is None else f'{first_note:.1f} s after the start'}")


def beside_peer(logs: Path, peer: str) -> None:
    def seconds(command: list[str]) -> float:
        started = time.perf_counter()
        subprocess.run(command, capture_output=True)
        return time.perf_counter() - started

    rounds = [(seconds([*_TRIAGE, str(logs)]), seconds(shlex.split(peer))) for _ in range(5)]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    report("whyflag triage", ours)
    report("the peer", theirs, ours)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument(
        "--beside", nargs=2, metavar=("LOGS", "COMMAND"), help="a folder, and a peer's run on it"
    )
    arguments = parser.parse_args()
    print(hardware())
    if arguments.beside:
        beside_peer(Path(arguments.beside[0]), arguments.beside[1])
    else:
        large_export(arguments.megabytes)


if __name__ == "__main__":
    main()
