"""Process-wide choices that a server may make and a library must not."""

import os
from pathlib import Path

import torch

from whyflag.settings import Settings

_CGROUP = Path("/sys/fs/cgroup")
_MOST_THREADS = 4  # a pass is too short to share among more


def tune_process(settings: Settings) -> None:
    # One core is left to the event loop.
    torch.set_num_threads(settings.threads or max(1, min(usable_cores() - 1, _MOST_THREADS)))


def usable_cores(cgroup: Path = _CGROUP) -> int:
    """The cores that this process may use. Torch counts the host's, and ignores a container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # cgroup 2, then 1
        if all((cgroup / name).exists() for name in names):
            quota, period = " ".join((cgroup / name).read_text() for name in names).split()
            if quota.isdigit():
                return max(1, min(cores, int(quota) // int(period)))
    return cores
