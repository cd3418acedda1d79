"""One device ready for work: its queue, its compiled kernels, its limits, and the launch shapes that suit it."""

import hashlib
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from edgestt.delegates.base import GpuLimits
from edgestt.delegates.opencl.devices import Device, driver_errors, opencl
from edgestt.errors import DelegateError
from edgestt.system.sealed import contents_of, derived

SOURCES = [Path(__file__).with_name(name) for name in ("kernels.cl", "encoder.cl")]
TIMEOUT_SECONDS = 120.0  # Some drivers compile a kernel at its first launch.
_BUILD_OPTIONS = "-cl-mad-enable -w"
_POLL_SECONDS = 0.0002
_MEGABYTE = 1e6
_NANOSECOND = 1e-9
_SMALL_GROUP = 16
_GPU_GROUP, _CPU_GROUP = 32, 4
_ITEMS_PER_UNIT = 256  # What keeps one compute unit of a large GPU busy.
_MOST_SLICE_BITS = 4

_abandoned: list[Any] = []  # Freeing an unfinished transfer's event would wait for it.


def _tighter(own: int, megabytes: float | None) -> int:
    return min(own, int(megabytes * _MEGABYTE)) if megabytes else own


class Session:
    """`group` is the size of each work-group. `wanted_items` is how many items a launch should have."""

    def __init__(self, device: Device, limits: GpuLimits) -> None:
        cl, handle = opencl(), device.handle
        self.device = device
        self.allocated = 0
        with driver_errors():
            self.memory = _tighter(handle.global_mem_size, limits.memory_mb)
            self.largest_buffer = _tighter(handle.max_mem_alloc_size, limits.largest_buffer_mb)
            self._context = cl.Context([handle])
            # rusticl refuses a profiling queue on a GPU that has no timer, such as the Pi 4's and 5's.
            profiling = handle.queue_properties & cl.command_queue_properties.PROFILING_ENABLE
            self.has_clock = bool(profiling)
            self.queue = cl.CommandQueue(self._context, properties=profiling)
            try:
                self._program = self._compiled()
            except cl.Error as error:
                log = " ".join(str(error).split())[:1000]
                raise DelegateError(f"its driver is there, but does not compile our kernels: {log}") from error
            size = cl.kernel_work_group_info.WORK_GROUP_SIZE
            sizes = [kernel.get_work_group_info(size, handle) for kernel in self._program.all_kernels()]
            largest = min(*sizes, *handle.max_work_item_sizes, limits.largest_group or sizes[0])
            self.group = min(largest, _GPU_GROUP if device.kind != "CPU" else _CPU_GROUP)
            is_large = device.kind != "CPU" and largest > _SMALL_GROUP
            self.wanted_items = handle.max_compute_units * _ITEMS_PER_UNIT if is_large else 1

    def _compiled(self) -> Any:
        cl, handle, code = opencl(), self.device.handle, "".join(path.read_text() for path in SOURCES)

        def build() -> list[bytes]:
            return [bytes(cl.Program(self._context, code).build(_BUILD_OPTIONS).binaries[0])]

        driver = f"{handle.platform.version} {handle.name} {handle.version} {handle.driver_version}"
        with warnings.catch_warnings(action="ignore"):  # A failed build has its log in the error.
            path = derived(
                SOURCES, f"{hashlib.sha256(driver.encode()).hexdigest()[:16]}.program", build, _BUILD_OPTIONS
            )
            try:
                return cl.Program(self._context, [handle], [bytes(contents_of(path))]).build()
            except cl.Error:  # Not every driver takes its own binaries back.
                return cl.Program(self._context, code).build(_BUILD_OPTIONS)

    def slice_bits(self, blocks: int) -> int:
        """One step has few blocks, so a large GPU also splits the inputs, into 2 ** this many slices."""
        return min(int((self.wanted_items - 1) // blocks).bit_length(), _MOST_SLICE_BITS)

    def buffer(self, contents: np.ndarray) -> Any:
        """Filled now, so that a driver that allocates lazily runs short now."""
        contents = np.ascontiguousarray(contents if contents.size else np.zeros(1))
        self.allocated += contents.nbytes
        if contents.nbytes > self.largest_buffer:
            raise DelegateError(
                f"it allows buffers of {self.largest_buffer / _MEGABYTE:g} MB, and one of "
                f"{contents.nbytes / _MEGABYTE:.1f} MB is needed; a shorter chunk_seconds in the profile may help"
            )
        if self.allocated > self.memory:
            raise DelegateError(f"out of memory: the model needs more than its {self.memory / _MEGABYTE:g} MB")
        flags = opencl().mem_flags
        return opencl().Buffer(self._context, flags.READ_WRITE | flags.COPY_HOST_PTR, hostbuf=contents.view(np.uint8))

    def kernel(self, name: str) -> Any:
        return opencl().Kernel(self._program, name)

    def times(self, started: float, kernels: list[Any], copies: list[Any]) -> tuple[float, float]:
        """A call's seconds in kernels, and in copies. With no clock, the host's gives their sum."""
        if not self.has_clock:
            return time.perf_counter() - started, 0.0
        in_copies = sum(each.profile.end - each.profile.start for each in copies)
        return float(kernels[-1].profile.end - kernels[0].profile.start) * _NANOSECOND, float(in_copies) * _NANOSECOND

    def wait(self, last: Any, *others: Any) -> None:
        """Polling, unlike the driver's wait, leaves the CPU free and can give up."""
        self.queue.flush()
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while (status := last.command_execution_status) > opencl().command_execution_status.COMPLETE:
            if time.monotonic() > deadline:
                _abandoned.extend([self, last, *others])
                raise DelegateError(f"the device is busy or stuck: no answer in {TIMEOUT_SECONDS:g} s")
            time.sleep(_POLL_SECONDS)
        if status:
            raise DelegateError(f"the device reported error {status}")
