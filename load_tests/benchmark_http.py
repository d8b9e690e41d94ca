"""HTTP beside the library and an earlier release: `python -m load_tests.benchmark_http [DATA...]`."""

import argparse
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import torch

from load_tests.measure import hardware, median_over, report, script_of, scripts_of_4_kb, yardstick
from load_tests.processes import Server, library_process, whyflag_server
from load_tests.traffic import Connection, distinct, traffic
from whyflag.schema import MAX_TEXT_CHARACTERS

Ways = Mapping[str, Callable[[str], Any]]  # each gives a text's answer, as JSON has it

_EARLIER = ", earlier release"
_TURNS = 3
_SKIPS = {"deadline", "time_limit", "memory_limit", "spans_skipped", "evidence_skipped"}


class _PastLimitError(Exception):
    """An earlier release can refuse a text that is within the limit on length."""


def _over_http(connection: Connection, text: str) -> Any:
    status, answer = connection.explain(text)
    if status == 0:  # the server closed it while other ways had their turns
        status, answer = connection.explain(text)
    if status in (413, 504):
        raise _PastLimitError(status)
    assert status == 200, answer
    return answer


def one_request(ways: Ways, texts: list[str]) -> None:
    """Every way gets each text in turn, so that a change in the machine's speed falls on all alike."""
    fixed = yardstick()
    times = median_over(
        {"HTTP": ways["HTTP"], "HTTP, cached": ways["HTTP"], **ways, "yardstick": lambda _: fixed()}, texts
    )
    print("One script, and its time over that of HTTP")
    for name, seconds in times.items():
        report(name, seconds, times["HTTP"])
    for name in ways:
        if earlier := times.get(name + _EARLIER):
            print(f"{name} is {earlier / times[name]:.2f} times as fast as in the earlier release")
    print(f"A repeat is {times['HTTP'] / times['HTTP, cached']:.1f} times as fast as a new script")


def scaling(ways: Ways, texts: list[str], largest: int) -> None:
    """The scripts end to end, so that a longer text keeps bringing new words and layers."""
    print("Ten times the input: a text's time, and that over the mean of its tenths")
    whole = "\n".join(texts) + "\n"
    whole *= largest // len(whole) + 1
    for size in [each for each in (80_000, 800_000, MAX_TEXT_CHARACTERS - 100) if each <= largest]:
        tenths = [whole[start : start + size // 10] for start in range(0, size - 9, size // 10)]
        for name, explain in ways.items():
            try:  # half of the tenths go before the whole and half after, which cancels a drift
                parts = (tenths[:5], [whole[:size]], tenths[5:])
                (before, _), (together, skips), (after, _) = (_timed(explain, each) for each in parts)
            except _PastLimitError as error:
                print(f"{size:,} characters, {name}: refused with {error}")
                continue
            report(f"{size:,} characters, {name}", together, (before + after) / 10)
            if skips:
                print(f"  not all of the work was done: {', '.join(sorted(skips))}")


def _timed(explain: Callable[[str], Any], texts: list[str]) -> tuple[float, set[str]]:
    """The seconds for all the texts, and the warnings of work that was skipped."""
    started = time.perf_counter()
    codes = {each["code"] for text in texts for each in explain(distinct(text))["warnings"]}
    return time.perf_counter() - started, codes & _SKIPS


def throughput(servers: Mapping[str, Server], texts: list[str], seconds: float) -> None:
    """Eight clients send the same new scripts to each server, in three turns."""
    answered, peaks = dict.fromkeys(servers, 0), dict.fromkeys(servers, 0.0)
    waiting = {name: cycle(texts).__next__ for name in servers}
    for name, server in [*servers.items()] * _TURNS:
        new = partial(_next_distinct, waiting[name])
        with traffic(server, 8, new, outcome=lambda _, status, answer: str(status)) as tally:
            time.sleep(seconds)
            answered[name] += tally.outcomes.count("200")
            peaks[name] = max(peaks[name], server.resident_megabytes())
    print("Eight clients")
    for name, count in answered.items():
        rate = f"{count / (_TURNS * seconds):.0f} a second, {count / max(1, min(answered.values())):.2f}x"
        print(f"{name:<52}{rate}; {peaks[name]:.0f} MB resident")


def _next_distinct(text: Callable[[], str]) -> str:
    return distinct(text())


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
    parser.add_argument("--beside", type=Path, metavar="CHECKOUT", help="of an earlier release")
    arguments = parser.parse_args()
    seconds = arguments.seconds
    torch.set_num_threads(1)
    print(hardware())
    started = time.perf_counter()
    with ExitStack() as stack:
        server = stack.enter_context(whyflag_server())
        print(f"ready after {time.perf_counter() - started:.1f} s")
        ways: dict[str, Callable[[str], Any]] = {
            "HTTP": partial(_over_http, Connection(server)),
            "library": stack.enter_context(library_process()),
        }
        servers = {"HTTP": server}
        if arguments.beside:
            earlier = servers["HTTP" + _EARLIER] = stack.enter_context(
                whyflag_server(checkout=arguments.beside)
            )
            ways["HTTP" + _EARLIER] = partial(_over_http, Connection(earlier))
            ways["library" + _EARLIER] = stack.enter_context(library_process(arguments.beside))
        one_request(ways, scripts_of_4_kb(arguments.data, min(100, int(13 * seconds) + 1)))
        throughput(servers, scripts_of_4_kb(arguments.data, 300), seconds)
        scaling(ways, scripts_of_4_kb(arguments.data, 2000), arguments.largest)
        beside_large(server, seconds)


if __name__ == "__main__":
    main()
