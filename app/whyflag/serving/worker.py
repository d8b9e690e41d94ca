"""A worker process that runs one job at a time, within limits on CPU time and memory.

`ProcessPoolExecutor` fails every job when one worker dies, and can stop none. Pebble counts wall time, and
its workers share one pipe and one lock, so a large text holds up the rest and a killed worker can block them.
"""

import atexit
import gc
import logging
import multiprocessing
import os
import pickle
import signal
import socket
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar
from weakref import WeakSet

from whyflag.errors import WhyflagError, WorkerError, WorkerMemoryError, WorkerTimeError

logger = logging.getLogger(__name__)

Result = TypeVar("Result")
_Start = tuple[Callable[[], object], float | None, int | None]  # the setup, and the limits on time and memory

_START_SECONDS = 120
_OUT_OF_MEMORY = 12  # an exit code
_STATM = Path("/proc/self/statm")
_MOST_KEPT_BYTES = 64_000_000  # Python seldom gives memory back, so a worker that has grown more is replaced

_parents_ends: WeakSet[socket.socket] = WeakSet()
_parent: socket.socket | None = None  # in a worker process


class _Question(NamedTuple):
    content: object


def ask(question: object) -> Any:
    """From a job, to whoever runs it. An error of ours that comes back is raised."""
    assert _parent is not None
    _send(_parent, _Question(question))
    if isinstance(reply := _receive(_parent), WhyflagError):
        raise reply
    return reply


class Worker:
    """One thread at a time may use it, but any may `kill` it. Jobs and their results must pickle."""

    def __init__(
        self, setup: Callable[[], object], seconds: float | None = None, memory_bytes: int | None = None
    ) -> None:
        self._setup, self._seconds, self._memory_bytes = setup, seconds, memory_bytes
        self._setup_done: Callable[[], object] | None = None
        self._process: BaseProcess | None = None
        self._socket: socket.socket | None = None
        self._is_killed = self._is_closed = False
        self.failed_starts = 0  # in a row
        self.resident_bytes = 0

    @property
    def is_running(self) -> bool:
        return self._process is not None and not self._is_killed and self._process.is_alive()

    def start(self) -> None:
        """Start a process unless one is running, and wait until it is ready."""
        if self.is_running:
            return
        self._discard()
        if self._is_closed:
            raise WorkerError("the service is stopping")
        self._is_killed = False
        try:
            self._spawn()
        except (WhyflagError, OSError):
            self.failed_starts += not self._is_killed
            raise
        self.failed_starts = 0

    def fork(self) -> None:
        """Start the first process as a copy of this one. It then has its setup with no pickling."""
        self._launch("fork", (self._setup, self._seconds, self._memory_bytes))
        self._setup_done = self._setup
        self._exchange(None, _START_SECONDS)

    def _spawn(self) -> None:
        self._launch("spawn", None)
        self._setup_done = self._setup
        self._exchange((self._setup_done, self._seconds, self._memory_bytes), _START_SECONDS)

    def _launch(self, method: Literal["fork", "spawn"], inherited: _Start | None) -> None:
        self._socket, theirs = socket.socketpair()
        _parents_ends.add(self._socket)
        with theirs:
            context: Any = multiprocessing.get_context(method)
            process = context.Process(target=_serve, args=[theirs, inherited], daemon=True)
            with _interrupts_blocked(method):
                process.start()
        self._process = process
        atexit.register(process.kill)
        if self._is_closed or self._is_killed:
            process.kill()

    def set_up_with(self, setup: Callable[[], object]) -> None:
        """Any thread may call this. The process runs it before its next job."""
        self._setup = setup

    def run(self, job: Callable[[], Result], reply: Callable[[Any], object] | None = None) -> Result:
        """`reply` answers whatever the job asks."""
        if self.is_running and (setup := self._setup) is not self._setup_done:
            self._exchange(setup, _START_SECONDS)
            self._setup_done = setup
        self.start()
        result: Result = self._exchange(job, None, reply)
        return result

    def kill(self) -> None:
        """A job in progress then fails, and the next starts a new process."""
        self._is_killed = True
        if process := self._process:
            process.kill()

    def close(self) -> None:
        self._is_closed = True
        self.kill()

    def _exchange(
        self, message: object, seconds: float | None, reply: Callable[[Any], object] | None = None
    ) -> Any:
        assert self._socket is not None and self._process is not None
        process = self._process
        self._socket.settimeout(seconds)
        try:
            _send(self._socket, message)
            while isinstance(received := _receive(self._socket), _Question) and reply:
                _send(self._socket, reply(received.content))
            result, is_last, self.resident_bytes = received
        except (OSError, EOFError, pickle.UnpicklingError):
            self._discard()
            raise self._cause_of_death(process.exitcode) from None
        if is_last:
            self._discard()
        if isinstance(result, _Fault):
            logger.error("a job failed", extra={"fields": vars(result)})
            raise WorkerError(f"reading the input failed ({result.error})")
        if isinstance(result, WhyflagError):
            raise result
        return result

    def _cause_of_death(self, exit_code: int | None) -> WorkerError:
        if exit_code == _OUT_OF_MEMORY:
            return WorkerMemoryError("reading the input takes more memory than the limit allows")
        if sys.platform != "win32" and exit_code == -signal.SIGPROF:
            return WorkerTimeError(f"reading the input took more than {self._seconds:g} seconds of CPU time")
        return WorkerError("the process that was reading the input has died")

    def _discard(self) -> None:
        if self._socket is not None:
            self._socket.close()
        if self._process is not None:
            self._process.kill()
            self._process.join()
            atexit.unregister(self._process.kill)
        self._process = self._socket = None
        self.resident_bytes = 0


class _Fault:
    """An unexpected exception. Its message can quote a script, so only its type and its place are kept."""

    def __init__(self, error: Exception) -> None:
        self.error = type(error).__name__
        self.trace = [f"{at.filename}:{at.lineno}" for at in traceback.extract_tb(error.__traceback__)]


def _send(connection: socket.socket, message: object) -> None:
    # Straight to the socket, so that large bytes and arrays are not copied first.
    with connection.makefile("wb") as stream:
        pickle.dump(message, stream, protocol=5)


def _receive(connection: socket.socket) -> Any:
    with connection.makefile("rb") as stream:
        return pickle.load(stream)


@contextmanager
def _interrupts_blocked(method: str) -> Iterator[None]:
    """A child inherits this, so Ctrl-C cannot reach it while it loads. Windows has no such mask."""
    if sys.platform == "win32":
        yield
        return
    if method == "spawn":
        resource_tracker.ensure_running()  # its start would unblock the signal
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(connection: socket.socket, inherited: _Start | None) -> None:
    global _parent
    _parent = connection
    for each in _parents_ends:  # a fork has copies, which would keep it from seeing that the parent has gone
        each.close()
    # A signal to the whole group is for the parent, which still needs its workers while it finishes.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with suppress(EOFError, OSError, MemoryError, pickle.UnpicklingError):  # either side sees the other go
        sent: _Start = _receive(connection)
        setup, seconds, memory_bytes = inherited or sent
        outcome = _attempt(setup)
        gc.freeze()  # or each full collection would walk the vocabularies and the rules
        gc.enable()
        _, resident_at_start = _memory_in_use()
        _send(connection, (outcome, isinstance(outcome, _Fault | WhyflagError), resident_at_start))
        if memory_bytes:
            _limit_memory(memory_bytes)
        while True:
            _limit_cpu_time(seconds)  # waiting for the job takes none
            result = _attempt(lambda: _receive(connection)())
            _, resident = _memory_in_use()
            has_grown = bool(memory_bytes) and resident > resident_at_start + _MOST_KEPT_BYTES
            _send(connection, (result, has_grown, resident))
            del result


def _attempt(job: Callable[[], object]) -> object:
    try:
        return job()
    except WhyflagError as error:
        return error.with_traceback(None)
    except MemoryError:
        os._exit(_OUT_OF_MEMORY)  # there may be none left to send an error with
    except Exception as error:
        return _Fault(error)


def _memory_in_use() -> tuple[int, int]:
    """The bytes of address space, and those that are resident. Both are 0 except on Linux."""
    if sys.platform != "linux":
        return 0, 0
    mapped, resident, *_ = map(int, _STATM.read_bytes().split())
    return mapped * os.sysconf("SC_PAGE_SIZE"), resident * os.sysconf("SC_PAGE_SIZE")


def _limit_cpu_time(seconds: float | None) -> None:
    """The signal ends the process, even inside a call that never returns to Python."""
    if seconds and sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)


def _limit_memory(added_bytes: int) -> None:
    if sys.platform == "linux":
        import resource

        wanted, (_, hard) = _memory_in_use()[0] + added_bytes, resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (wanted if hard < 0 else min(wanted, hard), hard))
