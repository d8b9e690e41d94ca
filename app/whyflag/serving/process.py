"""Process-wide choices that a server may make and a library must not."""

import gc
import os
import sys
from pathlib import Path

import torch

from whyflag.settings import Settings

_CGROUP = Path("/sys/fs/cgroup")
_MOST_THREADS = 4  # a pass is too short to share among more
# The event loop claims the interpreter lock only after a whole interval in which nobody let go of it. A large
# text lets go and takes it back every few milliseconds, so at Python's 5 ms the loop could wait for 200.
_SWITCH_SECONDS = 0.001


def tune_process(settings: Settings) -> None:
    # One core is left to the event loop.
    torch.set_num_threads(settings.threads or max(1, min(usable_cores() - 1, _MOST_THREADS)))
    sys.setswitchinterval(_SWITCH_SECONDS)


def freeze_loaded_objects() -> None:
    """A full collection would walk all of torch's objects, and hold up every request for 200 ms."""
    gc.collect()
    gc.freeze()


def usable_cores(cgroup: Path = _CGROUP) -> int:
    """The cores that this process may use. Torch counts the host's, and ignores a container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # cgroup 2, then 1
        if all((cgroup / name).exists() for name in names):
            quota, period = " ".join((cgroup / name).read_text() for name in names).split()
            if quota.isdigit():
                return max(1, min(cores, int(quota) // int(period)))
    return cores
