"""Clients that send one request after another, and check every answer."""

import json
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from itertools import count
from typing import Any

from load_tests.measure import SCRIPT
from load_tests.processes import Server, wait_until

_numbers = count()


def distinct(text: str = SCRIPT) -> str:
    """Never in a cache, and with the same answer, since a comment moves nothing."""
    return f"{text}\n# {next(_numbers)}"


class Connection:
    """Plain http.client: a fuller client would cost as much as the answer."""

    def __init__(self, server: Server, key: str | None = None) -> None:
        self._http = HTTPConnection("127.0.0.1", server.port, timeout=90)
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}

    def explain(self, text: str) -> tuple[int, Any]:
        status, content = self.send("POST", "/explain", json.dumps({"text": text}).encode())
        try:
            return status, json.loads(content)
        except ValueError:
            return 0, None

    def send(
        self, method: str, route: str, body: bytes | None = None, kind: str = "application/json"
    ) -> tuple[int, bytes]:
        """The status is 0 if there is no answer."""
        try:
            self._http.request(method, route, body, self._headers | {"Content-Type": kind})
            response = self._http.getresponse()
            return response.status, response.read()
        except (OSError, HTTPException):
            self._http.close()
            return 0, b""


@dataclass
class Tally:
    outcomes: list[str] = field(default_factory=list)  # hit, miss, wrong, or a status; 0 is no answer
    seconds: list[float] = field(default_factory=list)

    @property
    def counts(self) -> dict[str, int]:
        return dict(Counter(self.outcomes))

    def wait_for(self, more: int) -> None:
        wanted = len(self.outcomes) + more
        wait_until(lambda: len(self.outcomes) >= wanted, seconds=600)

    def percentile(self, share: float) -> float:
        return sorted(self.seconds)[int(share * (len(self.seconds) - 1))]


def outcome_of(text: str, status: int, answer: Any) -> str:
    if status != 200:
        return str(status)
    spans = answer["spans"]
    if (
        answer["verdict"] != "malicious"
        or not spans
        or any(text[s["start"] : s["end"]] != s["text"] for s in spans)
    ):
        return "wrong"
    return "hit" if answer["cached"] else "miss"


@contextmanager
def traffic(
    server: Server,
    clients: int,
    text: Callable[[], str] = distinct,
    pause: float = 0,
    key: str | None = None,
    outcome: Callable[[str, int, Any], str] = outcome_of,
) -> Iterator[Tally]:
    """Runs for as long as the block does. By default, every text must be a malicious one."""
    tally, stopped = Tally(), threading.Event()

    def client() -> None:
        connection = Connection(server, key)
        while not stopped.wait(pause):
            sent, started = text(), time.perf_counter()
            status, answer = connection.explain(sent)
            tally.seconds.append(time.perf_counter() - started)
            tally.outcomes.append(outcome(sent, status, answer))

    threads = [threading.Thread(target=client) for _ in range(clients)]
    for thread in threads:
        thread.start()
    try:
        yield tally
    finally:
        stopped.set()
        for thread in threads:
            thread.join()
