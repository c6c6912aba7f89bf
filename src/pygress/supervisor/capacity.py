"""What this machine, or this container, lets an Envoy use."""

import contextlib
import math
import os
import resource
from pathlib import Path

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_CPU_QUOTA = "/sys/fs/cgroup/cpu.max"
MOST_WORKERS = 8  # 64 double Envoy's memory and the work of each change


def workers() -> int:
    """One for each CPU that may be used, up to `MOST_WORKERS`."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with contextlib.suppress(OSError, ValueError):  # "max" is no limit
        quota, period = map(int, Path(_CPU_QUOTA).read_text().split())
        cpus = min(cpus, math.ceil(quota / period))
    return min(cpus, MOST_WORKERS)


def open_files() -> int | None:
    """The hard limit, to which Envoy raises its own."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    return None if hard == resource.RLIM_INFINITY else hard


def memory_bytes() -> int:
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):  # "max" is no limit
            limits.append(int(Path(path).read_text()))
    return min(limits)
