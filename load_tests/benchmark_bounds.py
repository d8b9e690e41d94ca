"""What each costly body does to a fresh server: `python -m load_tests.benchmark_bounds [NAME...]`."""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from load_tests.costly_bodies import BODIES, Request
from load_tests.measure import hardware
from load_tests.processes import Server, whyflag_server
from load_tests.traffic import Connection


class Cost(NamedTuple):
    status: int
    seconds: float
    idle_megabytes: float
    added_megabytes: float
    slowest_probe: float  # the longest that /healthz took, in seconds


def cost_of(server: Server, request: Request) -> Cost:
    idle = peak = server.resident_megabytes()
    with ThreadPoolExecutor(2) as threads:
        started = time.perf_counter()
        answer = threads.submit(Connection(server).send, "POST", *request)

        def slowest_probe() -> float:
            connection, slowest = Connection(server), 0.0
            while not answer.done():
                asked = time.perf_counter()
                assert connection.send("GET", "/healthz")[0] == 200
                slowest = max(slowest, time.perf_counter() - asked)
                time.sleep(0.02)
            return slowest

        probing = threads.submit(slowest_probe)
        while not answer.done():
            peak = max(peak, server.resident_megabytes())
            time.sleep(0.005)
        return Cost(answer.result()[0], time.perf_counter() - started, idle, peak - idle, probing.result())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="part of a body's name; default: all")
    wanted = parser.parse_args().names or [""]
    print(f"{hardware()}\n{'body':<38}{'MB':>6}  status  seconds  idle MB  added MB  slowest /healthz")
    for name, make in BODIES.items():
        if any(part in name for part in wanted):
            request = make()
            with whyflag_server() as server:
                status, seconds, idle, added, probe = cost_of(server, request)
            figures = f"{status:>8}{seconds:>9.1f}{idle:>9.0f}{added:>10.0f}{1000 * probe:>15.0f} ms"
            print(f"{name:<38}{len(request.body) / 1e6:>6.1f}{figures}", flush=True)


if __name__ == "__main__":
    main()
