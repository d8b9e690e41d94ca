"""Real servers on loopback ports, each ended when its block ends."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import psutil

Result = TypeVar("Result")

ROOT = Path(__file__).parent.parent


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[bytes]
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def resident_megabytes(self) -> float:
        return psutil.Process(self.process.pid).memory_info().rss / 1e6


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
        process = subprocess.Popen(
            command, stdout=output, stderr=output, env={**os.environ, **(environment or {})}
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
    port: int | None = None, log: Path | None = None, redis: Server | None = None, **settings: object
) -> AbstractContextManager[Server]:
    port = port or free_port()
    environment = {f"WHYFLAG_{name.upper()}": str(value) for name, value in settings.items()}
    environment["WHYFLAG_REDIS_URL"] = f"redis://127.0.0.1:{redis.port}" if redis else ""
    return running([sys.executable, "-m", "whyflag", "serve", "--port", str(port)], port, log, environment)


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
