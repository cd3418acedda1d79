"""The OpenCL driver, and the devices that it offers."""

import contextlib
import functools
import importlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from edgestt.errors import DelegateError
from edgestt.system.extras import install_hint

_SOFTWARE = re.compile("llvmpipe|lavapipe|softpipe|swiftshader|oclgrind", re.IGNORECASE)


@functools.cache
def opencl() -> Any:
    """The pyopencl module."""
    os.environ.setdefault("PYOPENCL_NO_CACHE", "1")  # Its own caches fail in a read-only home.
    try:
        return importlib.import_module("pyopencl")
    except ImportError as error:
        raise DelegateError(f"pyopencl is missing ({error}); {install_hint('opencl')}") from error


@contextlib.contextmanager
def driver_errors() -> Iterator[None]:
    try:
        yield
    except opencl().Error as error:
        raise DelegateError(" ".join(str(error).split())[:1000]) from error


@dataclass(frozen=True)
class Device:
    number: int
    handle: Any

    @property
    def kind(self) -> str:
        """Some drivers call a simulator or a renderer on the CPU a GPU."""
        types = opencl().device_type
        if _SOFTWARE.search(self.handle.name):
            return "software"
        return "CPU" if self.handle.type & types.CPU else "GPU" if self.handle.type & types.GPU else "accelerator"

    @property
    def is_gpu(self) -> bool:
        return self.kind == "GPU"

    @property
    def title(self) -> str:
        details = [self.handle.name.strip(), self.handle.platform.name.strip()]
        if not self.handle.queue_properties & opencl().command_queue_properties.PROFILING_ENABLE:
            details.append("timed by the host's clock")
        return f"{self.kind} (OpenCL: {', '.join(details)})"


def all_devices() -> list[Device]:
    cl, handles = opencl(), []
    with contextlib.suppress(cl.Error):
        for platform in cl.get_platforms():
            with contextlib.suppress(cl.Error):  # A driver without its hardware fails here.
                handles += platform.get_devices()
    if not handles:
        raise DelegateError("no OpenCL driver offers a device; `edgestt doctor` says what is missing")
    return [Device(number, handle) for number, handle in enumerate(handles)]


def choose_devices(choice: str | None, by_name: bool) -> list[Device]:
    """Those worth trying, best first. `choice` is a number or a part of a name."""
    devices = all_devices()
    listing = "; ".join(f"{device.number}: {device.title}" for device in devices)
    if choice is not None:
        by_number = choice.isdigit()
        devices = [d for d in devices if (choice == str(d.number) if by_number else choice.lower() in d.title.lower())]
        if not devices:
            raise DelegateError(f"no OpenCL device matches {choice!r}; there are {listing}")
    gpus = [device for device in devices if device.is_gpu]
    if not gpus and not by_name:
        raise DelegateError(f"no OpenCL device is a GPU ({listing})")
    return gpus or devices
