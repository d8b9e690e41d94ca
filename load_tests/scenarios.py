"""Runs scenarios.js against a real server and Redis: `python -m load_tests.scenarios`. Needs k6."""

import argparse
import json
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from load_tests.measure import hardware
from load_tests.processes import Server, find_program, redis_server, whyflag_server
from load_tests.traffic import traffic
from whyflag.evaluation.tables import markdown_table

RATES = {"cold": 0.5, "cached": 1.0, "mixed": 0.2, "overload": 5.0}  # times the measured capacity
_SECOND_RATE = 0.05  # of another caller, beside each scenario
_CLIENTS = {"overload": 300}  # more than the queue holds, or k6 would slow down before the service refused


def run_scenario(server: Server, name: str, capacity: float, seconds: int) -> dict[str, float]:
    rate = max(1, round(RATES[name] * capacity))
    values = {
        "PORT": server.port,
        "SCENARIO": name,
        "RATE": rate,
        "SECOND_RATE": max(1, round(_SECOND_RATE * capacity)),
        "SECONDS": seconds,
        "CLIENTS": _CLIENTS.get(name, 60),
    }
    command = [find_program("k6"), "run", "--quiet", "--no-usage-report", "--address=", "--log-output=none"]
    command += [f"--env={key}={value}" for key, value in values.items()]
    resident = []
    with subprocess.Popen([*command, Path(__file__).with_suffix(".js")], stdout=subprocess.PIPE) as k6:
        while k6.poll() is None:
            resident.append(server.resident_megabytes())
            time.sleep(0.2)
        summary = json.loads(k6.communicate()[0])
    return {
        "rate": rate,
        **dict(sorted(summary.items())),  # k6 gives its percentiles in any order
        "MB, first third": max(resident[: len(resident) // 3 + 1]),
        "MB, peak": max(resident),
    }


def run_all(seconds: int) -> Iterator[tuple[str, dict[str, float]]]:
    with redis_server() as redis, whyflag_server(redis=redis, api_keys="first,second") as server:
        with traffic(server, 8, key="first") as tally:
            time.sleep(sample := min(seconds, 5))
        capacity = len(tally.outcomes) / sample
        for name in RATES:
            yield name, run_scenario(server, name, capacity, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=60, help="for each scenario")
    results = dict(run_all(parser.parse_args().seconds))
    rows = [[name, *(round(value, 1) for value in own.values())] for name, own in results.items()]
    print(f"{hardware()}; latencies are in ms\n{markdown_table(['scenario', *results['cold']], rows)}")


if __name__ == "__main__":
    main()
