"""Refusing an array that the machine cannot hold, before it is asked for.

An operating system grants more than it has, and then swaps or kills the process. A compiled
library that is refused aborts it.
"""

import sys
from math import prod
from pathlib import Path

SLIGHT = 1 << 27
"""Up to this many bytes are granted without looking up the free memory."""
DOUBLE = 8
CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class TooLargeError(MemoryError):
    """Its message gives the size and the cause."""


def free_memory() -> int:
    """In bytes, within any limit on the process or its container."""
    import psutil

    free, own = [psutil.virtual_memory().available], psutil.Process()
    if sys.platform == "linux":
        used, addresses = own.memory_info(), own.rlimit(psutil.RLIMIT_AS)[0]
        limits = (path.read_text().strip() for path in map(Path, CONTAINER_LIMITS) if path.exists())
        free += [int(limit) - used.rss for limit in limits if limit.isdigit()]
        free += [addresses - used.vms] * (addresses != psutil.RLIM_INFINITY)
    return max(int(min(free)), 0)


def require_memory(size: float, what: str) -> None:
    """`what` is the subject of a sentence, and takes `size` bytes."""
    if size > SLIGHT and size > (free := free_memory()):
        raise TooLargeError(
            f"{what} would take about {size / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB are free"
        )


def require_array(shape: tuple[int, ...], what: str, copies: float = 1) -> None:
    """Room for so many arrays of doubles. `what` has {} where their shape is to be named."""
    if (size := DOUBLE * copies * prod(shape)) > SLIGHT:
        require_memory(size, what.format(" × ".join(f"{length:,}" for length in shape)))
