"""Process-wide choices that a program may make and a library must not."""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import current_thread, main_thread

INTERRUPTED = 130  # an exit code

_SWITCH_SECONDS = 0.001


def switch_threads_promptly() -> None:
    """For a thread that does little and must do it soon, such as the event loop, beside a busy one.

    A thread that waits for the interpreter lock asks for it only after a whole interval with no switch.
    A model's thread retakes the lock more often than Python's 5 ms, so the other could wait for 200.
    """
    sys.setswitchinterval(_SWITCH_SECONDS)


def keep_numpy_to_one_thread() -> None:
    """In processes that have yet to import it. Its threads are not used, and spin at first."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@contextmanager
def frozen_after_loading() -> Iterator[None]:
    """Hides what is loaded from the garbage collector, which takes 200 ms for each walk through torch."""
    gc.disable()
    try:
        with _exit_at_interrupt():
            yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def _exit_at_interrupt() -> Iterator[None]:
    """In an import, a KeyboardInterrupt can be swallowed, or turned into another error with a traceback."""
    if signal.getsignal(signal.SIGINT) != signal.default_int_handler or current_thread() != main_thread():
        yield
        return
    signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
