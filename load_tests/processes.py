"""Real servers on loopback ports, each ended when its block ends."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import psutil

Result = TypeVar("Result")

ROOT = Path(__file__).parent.parent

_PERIOD_SECONDS = 0.2
# Only documented names, so that it runs on any release.
_LIBRARY_LOOP = """
import json, sys, whyflag
explainer = whyflag.load("powershell", device="cpu")
for line in sys.stdin:
    print(explainer.explain(json.loads(line)).model_dump_json(), flush=True)
"""


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[bytes]
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def resident_megabytes(self) -> float:
        """With its workers. Pages that they share count for each."""
        total = 0
        for process in [psutil.Process(self.process.pid), *self._children()]:
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
        return total / 1e6

    def workers(self) -> list[psutil.Process]:
        found = []
        for child in self._children():
            with suppress(psutil.NoSuchProcess):
                if "--multiprocessing-fork" in child.cmdline():
                    found.append(child)
        return found

    def _children(self) -> list[psutil.Process]:
        """Finding them reads all of /proc, which is too slow for each sample of memory."""
        return _children_in_period(self.process.pid, int(time.monotonic() / _PERIOD_SECONDS))


@lru_cache(maxsize=1)
def _children_in_period(pid: int, period: int) -> list[psutil.Process]:
    return psutil.Process(pid).children()


def find_program(name: str) -> str:
    path = shutil.which(name, path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
    if path is None:
        raise FileNotFoundError(f"{name} is not installed")
    return path


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def wait_until(condition: Callable[[], Result], seconds: float = 90) -> Result:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still not so after {seconds} seconds")
        time.sleep(0.02)
    return result


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(
    command: Sequence[str], port: int, log: Path | None = None, environment: Mapping[str, str] | None = None
) -> Iterator[Server]:
    with (log or Path(os.devnull)).open("ab") as output:
        # An operator does not set OMP_NUM_THREADS, and it would hide threads that spin.
        inherited = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
        process = subprocess.Popen(
            command, stdout=output, stderr=output, env=inherited | dict(environment or {})
        )
    try:
        wait_until(lambda: _is_listening(port) or process.poll() is not None)
        if process.poll() is not None:
            raise ChildProcessError(f"{command[0]} ended at start-up")
        yield Server(process, port)
    finally:
        process.kill()
        process.wait()


def redis_server(port: int | None = None) -> AbstractContextManager[Server]:
    port = port or free_port()
    return running(
        [find_program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""], port
    )


def whyflag_server(
    port: int | None = None,
    log: Path | None = None,
    redis: Server | None = None,
    checkout: Path | None = None,
    **settings: object,
) -> AbstractContextManager[Server]:
    port = port or free_port()
    environment = {f"WHYFLAG_{name.upper()}": str(value) for name, value in settings.items()}
    environment["WHYFLAG_REDIS_URL"] = f"redis://127.0.0.1:{redis.port}" if redis else ""
    environment |= importing_from(checkout)
    return running([sys.executable, "-m", "whyflag", "serve", "--port", str(port)], port, log, environment)


@contextmanager
def library_process(checkout: Path | None = None) -> Iterator[Callable[[str], Any]]:
    """The library's `explain` on one thread, in a process of its own, so that releases can take turns."""
    environment = os.environ | importing_from(checkout) | {"WHYFLAG_THREADS": "1", "PYTHONUTF8": "1"}
    command, pipe = [sys.executable, "-c", _LIBRARY_LOOP], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment) as process:

        def explain(text: str) -> Any:
            assert process.stdin and process.stdout
            process.stdin.write(json.dumps(text).encode() + b"\n")
            process.stdin.flush()
            return json.loads(process.stdout.readline())

        try:
            yield explain
        finally:
            process.kill()


def importing_from(checkout: Path | None) -> dict[str, str]:
    if checkout is None:
        return {}
    if not (checkout / "app/whyflag").is_dir():  # or the installed release would be measured in its name
        raise FileNotFoundError(f"{checkout} is no checkout of whyflag")
    return {"PYTHONPATH": os.pathsep.join(str(checkout.resolve() / each) for each in ("app", "models"))}


@contextmanager
def nginx_server(replicas: Sequence[Server]) -> Iterator[Server]:
    """The shipped configuration, with only its addresses replaced."""
    port = free_port()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(ROOT / "docker/nginx/nginx.conf", folder)
        (folder / "listen.conf").write_text(f"listen 127.0.0.1:{port};")
        (folder / "replicas.conf").write_text(
            "".join(f"server 127.0.0.1:{each.port} max_fails=0;" for each in replicas)
        )
        command = [find_program("nginx"), "-p", name, "-c", str(folder / "nginx.conf"), "-e", "stderr"]
        with running([*command, "-g", "daemon off; master_process off;"], port) as server:
            yield server
