"""Process-wide choices that a server may make and a library must not."""

import gc
import sys

import torch

from whyflag.cores import usable_cores
from whyflag.settings import Settings

_MOST_THREADS = 4  # a pass is too short to share among more
# A thread that waits for the interpreter lock asks for it only after a whole interval with no switch. A busy
# model thread releases and retakes it more often than Python's 5 ms, so the event loop could wait for 200.
_SWITCH_SECONDS = 0.001


def tune_process(settings: Settings) -> None:
    # One core is left to the event loop.
    torch.set_num_threads(settings.threads or max(1, min(usable_cores() - 1, _MOST_THREADS)))
    sys.setswitchinterval(_SWITCH_SECONDS)


def freeze_loaded_objects() -> None:
    """A full collection would walk all of torch's objects, and hold up every request for 200 ms."""
    gc.collect()
    gc.freeze()
