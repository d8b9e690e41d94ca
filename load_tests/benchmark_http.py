"""A real server beside the library and the yardstick: `python -m load_tests.benchmark_http`.

WHYFLAG_ENGINE=torch gives the figures of an install with no extras.
"""

import argparse
import time
from functools import partial

import torch

import whyflag
from load_tests.measure import SCRIPT, hardware, median_seconds, report, script_of, yardstick
from load_tests.processes import Server, whyflag_server
from load_tests.traffic import Connection, distinct, traffic


def one_request(server: Server, rounds: int) -> None:
    explainer, connection = whyflag.load("powershell"), Connection(server)
    times = median_seconds(
        {
            "HTTP, uncached": lambda: connection.explain(distinct()),
            "HTTP, cached": partial(connection.explain, SCRIPT),
            "HTTP, an empty text from the cache": partial(connection.explain, ""),
            f"library, engine {explainer.engine.name}": partial(explainer.explain, SCRIPT),
            "yardstick": yardstick(),
        },
        rounds,
    )
    uncached, _, empty, library, _ = times.values()
    for name, seconds in times.items():
        report(name, seconds, uncached)
    report("HTTP over the library call plus an empty request", uncached, library + empty)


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
    seconds = parser.parse_args().seconds
    torch.set_num_threads(1)
    print(hardware())
    started = time.perf_counter()
    with whyflag_server(threads=1) as server:
        print(f"ready after {time.perf_counter() - started:.1f} s")
        one_request(server, int(2 * seconds) + 1)
        throughput(server, seconds)
        beside_large(server, seconds)


if __name__ == "__main__":
    main()
