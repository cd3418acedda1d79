"""What the C core uses of this processor: its vector instructions, and its threads."""

import weakref
from ctypes import c_char_p, c_uint32, c_void_p

from edgestt import core
from edgestt.delegates.base import DelegateOptions
from edgestt.system import host

_NAMES = {"avx2": "AVX2", "avx512": "AVX-512", "neon": "NEON", "sdot": "NEON with sdot", "plain": "plain C"}


def best_kernel() -> str:
    """For the sparse products of core/kernels.h."""
    return str(core.function("best_kernel", c_char_p)().decode())


def best_worker() -> str:
    """For the steps of core/steps.h."""
    return str(core.function("best_worker", c_char_p)().decode())


def vector_instructions() -> str:
    return _NAMES[best_worker()]


def device(instructions: str) -> str:
    return f"CPU ({host.processor()}, {_NAMES[instructions]})"


class Pool:
    """Threads that sleep between calls."""

    def __init__(self, threads: int) -> None:
        self.address = core.function("pool_new", c_void_p, c_uint32)(threads)
        if not self.address:
            raise MemoryError
        weakref.finalize(self, core.function("pool_free", None, c_void_p), self.address).atexit = False


def shared_pool(options: DelegateOptions) -> Pool:
    if options.threads not in options.pools:
        options.pools[options.threads] = Pool(options.threads)
    pool: Pool = options.pools[options.threads]
    return pool
