"""A real server beside the library and the yardstick: `python -m load_tests.benchmark_http [DATA...]`."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

import whyflag
from load_tests.measure import (
    hardware,
    median_over,
    median_seconds,
    report,
    script_of,
    scripts_of_4_kb,
    yardstick,
)
from load_tests.processes import Server, whyflag_server
from load_tests.traffic import Connection, distinct, traffic
from whyflag.schema import MAX_TEXT_CHARACTERS


def one_request(server: Server, texts: list[str]) -> None:
    connection, fixed = Connection(server), yardstick()
    work: dict[str, Callable[[str], object]] = {
        "HTTP, uncached": connection.explain,
        "HTTP, cached": connection.explain,
        "library": whyflag.load("powershell").explain,
        "yardstick": lambda _: fixed(),
    }
    for name, seconds in (times := median_over(work, texts)).items():
        report(name, seconds, times["HTTP, uncached"])


def scaling(server: Server, texts: list[str], largest: int) -> None:
    """The scripts end to end, so that a longer text keeps bringing new words and layers."""
    connection, whole = Connection(server), "\n".join(texts) + "\n"
    whole *= largest // len(whole) + 1
    for size in [each for each in (80_000, 800_000, MAX_TEXT_CHARACTERS - 100) if each <= largest]:
        tenths = [whole[start : start + size // 10] for start in range(0, size - 9, size // 10)]
        work: dict[str, Callable[[], object]] = {
            "whole": partial(_send_each, connection, [whole[:size]]),
            "tenths": partial(_send_each, connection, tenths),
        }
        try:
            together, apart = median_seconds(work, 1).values()
        except _PastLimitError as error:
            print(f"{size:,} characters: refused with {error}")
        else:
            report(f"{size:,} characters, over the mean of its tenths", together, apart / 10)


class _PastLimitError(Exception):
    """Real scripts can pass a worker's time or memory before they pass the limit on length."""


def _send_each(connection: Connection, texts: list[str]) -> None:
    for text in texts:
        status, answer = connection.explain(distinct(text))
        if status in (413, 504):
            raise _PastLimitError(f"{status}: {answer}")
        assert status == 200, answer


def throughput(server: Server, seconds: float) -> None:
    for clients in (1, 32):
        with traffic(server, clients) as tally:
            time.sleep(seconds)
            answered = tally.outcomes.count("miss")
        print(f"{clients} client(s): {answered / seconds:.0f} a second, {tally.counts}")


def beside_large(server: Server, seconds: float) -> None:
    with traffic(server, 1, pause=0.02) as idle:
        time.sleep(seconds)
    with (
        traffic(server, 2, partial(distinct, script_of(1_000_000))) as large,
        traffic(server, 1, pause=0.02) as small,
    ):
        time.sleep(seconds)
    report("p95 of small scripts, idle", idle.percentile(0.95))
    report(f"p95 beside {len(large.outcomes)} scripts of 1 MB", small.percentile(0.95), idle.percentile(0.95))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=8, help="for each measurement")
    parser.add_argument("data", nargs="*", type=Path, help="labelled scripts; default: generated ones")
    parser.add_argument("--largest", type=int, default=800_000, help="the longest text, in characters")
    arguments = parser.parse_args()
    seconds = arguments.seconds
    torch.set_num_threads(1)
    print(hardware())
    started = time.perf_counter()
    with whyflag_server(threads=1) as server:
        print(f"ready after {time.perf_counter() - started:.1f} s")
        one_request(server, scripts_of_4_kb(arguments.data, min(100, int(13 * seconds) + 1)))
        scaling(server, scripts_of_4_kb(arguments.data, 2000), arguments.largest)
        throughput(server, seconds)
        beside_large(server, seconds)


if __name__ == "__main__":
    main()
