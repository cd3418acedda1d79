"""Keeping the process small, and refusing work that the machine has no room for."""

import ctypes
import functools
import math
import mmap
import os
import re
import resource
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from edgestt.errors import ConfigError
from edgestt.system import host
from edgestt.system.files import temporary_file

_SPARE_SHARE = 0.8
_CACHE_LINE_BYTES = 64
_M_ARENA_MAX = -8  # From glibc's malloc.h.
_LARGEST_KEPT_BYTES = 30 << 20  # glibc raises its threshold no further than 32 MiB.


def free_megabytes() -> float:
    """The least of what the machine has free, and what a container's or the shell's limits leave us."""
    available = re.search(r"MemAvailable:\s*(\d+)", host.read("proc/meminfo"))
    free = [int(available[1]) * 1024 / 1e6] if available else []
    for limit in [*host.control_groups("memory.max"), host.read("sys/fs/cgroup/memory/memory.limit_in_bytes")]:
        if limit.isdecimal():
            free.append(int(limit) / 1e6 - host.memory_megabytes("RssAnon"))
    for kind, used in ((resource.RLIMIT_AS, "VmSize"), (resource.RLIMIT_DATA, "VmData")):
        if (most := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            free.append(most / 1e6 - host.memory_megabytes(used))
    return min(free, default=float("inf"))


def spare_megabytes() -> float:
    return _SPARE_SHARE * free_megabytes()


def require_memory(megabytes: float, work: str, way_out: str) -> None:
    if megabytes > (spare := spare_megabytes()):
        raise ConfigError(
            f"{work} needs about {megabytes:.0f} MB of memory, and {spare:.0f} MB can be spared; {way_out}"
        )


def share_one_heap() -> None:
    """Otherwise glibc gives threads heaps of their own, and each keeps the most that it has ever held."""
    if set_option := getattr(ctypes.CDLL(None), "mallopt", None):
        set_option(_M_ARENA_MAX, 1)


def return_freed_memory() -> None:
    """glibc keeps what was freed in the middle of its heap, unless it is asked."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


@functools.cache
def keep_freed_memory() -> None:
    """Let the next window have the last one's pages. Fresh ones cost a page fault each, and threads queue for those.

    glibc raises its thresholds for `mmap` and for trimming to fit the largest block that has been freed: see
    mallopt(3). Setting them would override the user's own. On a 32-bit system it raises neither so far.
    """
    np.empty(_LARGEST_KEPT_BYTES, np.uint8)


def aligned_empty(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """It begins at a cache line. NumPy's own arrays need not, and a vector load across two lines is slow."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.empty(size + _CACHE_LINE_BYTES, np.uint8)
    return np.ndarray(shape, dtype, buffer=room, offset=-room.ctypes.data % _CACHE_LINE_BYTES)


def paged_out(arrays: Sequence[np.ndarray]) -> tuple[np.ndarray, ...]:
    """Copies in an unnamed file, whose pages the kernel can put on disk. Without room there, they stay in memory."""
    try:
        with temporary_file() as file:
            for array in arrays:
                file.write(np.ascontiguousarray(array).data)
            file.flush()
            contents = np.frombuffer(mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE), np.uint8)
    except (OSError, ValueError):
        return tuple(arrays)
    parts = np.split(contents, np.cumsum([array.nbytes for array in arrays]))
    return tuple(part.view(array.dtype).reshape(array.shape) for part, array in zip(parts, arrays, strict=False))


def release_pages(*paths: Path) -> None:
    """Stop counting mapped, read-only files as ours once they have been copied. A page comes back if it is read."""
    endings = tuple(b" " + os.fsencode(os.path.realpath(path)) for path in paths)
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        if line.endswith(endings) and b"w" not in line.split(maxsplit=2)[1]:
            start, stop = (int(address, 16) for address in line.split(maxsplit=1)[0].split(b"-"))
            ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(stop - start), mmap.MADV_DONTNEED)


def release_pages_of(array: np.ndarray) -> None:
    """The same for the file in which an array lies, if it lies in one."""
    owner: object = array
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
    if isinstance(owner, mmap.mmap) and not array.flags.writeable:
        owner.madvise(mmap.MADV_DONTNEED)
