"""Keeping the process small."""

import ctypes
import mmap
import os
from pathlib import Path


def release_pages(path: Path) -> None:
    """Stop counting a mapped, read-only file as ours once it has been copied. A page comes back if it is read."""
    advise = ctypes.CDLL(None).madvise
    advise.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
    ending = b" " + os.fsencode(path.resolve())
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        addresses, permissions, _ = line.split(maxsplit=2)
        if line.endswith(ending) and b"w" not in permissions:
            start, stop = (int(address, 16) for address in addresses.split(b"-"))
            advise(start, stop - start, mmap.MADV_DONTNEED)
