"""Facts about the machine that we are running on."""

import functools
import math
import os
import platform
import re
from pathlib import Path

ROOT = Path("/")
_ARM_CORES = {
    0xC07: "Cortex-A7",
    0xD03: "Cortex-A53",
    0xD05: "Cortex-A55",
    0xD08: "Cortex-A72",
    0xD0B: "Cortex-A76",
}
# By how a model's name goes on after "Raspberry Pi": what its device tree would say.
_RASPBERRY_PIS = {
    "Zero 2": ("raspberrypi,model-zero-2-w", "brcm,bcm2837"),
    "3": ("brcm,bcm2837",),
    "Compute Module 3": ("brcm,bcm2837",),
    "4": ("brcm,bcm2711",),
    "Compute Module 4": ("brcm,bcm2711",),
    "5": ("brcm,bcm2712",),
    "Compute Module 5": ("brcm,bcm2712",),
}


def read(name: str) -> str:
    """A file under /proc or /sys, or nothing if this machine lacks it."""
    try:
        return (ROOT / name).read_text(errors="replace").strip("\0\n ")
    except OSError:
        return ""


def compatible() -> list[str]:
    """The device tree's names for the board, the most exact first."""
    names = read("proc/device-tree/compatible") or read("sys/firmware/devicetree/base/compatible")
    if names:
        return names.split("\0")
    model = _model()  # A container hides the device tree.
    return next(
        (list(names) for start, names in _RASPBERRY_PIS.items() if model.startswith(f"Raspberry Pi {start}")), []
    )


def _model() -> str:
    named = re.search(r"^Model\s*: (.+)", read("proc/cpuinfo"), re.MULTILINE)
    return read("proc/device-tree/model") or (named[1].strip() if named else "")


def dmi_board() -> str:
    return read("sys/class/dmi/id/board_name")


def control_groups(name: str) -> list[str]:
    """One of the kernel's settings for this process's control group, and for each above it."""
    unified = re.search(r"^0::/(.*)", read("proc/self/cgroup"), re.MULTILINE)
    own = Path(unified[1] if unified else "")
    return [text for group in (own, *own.parents) if (text := read(f"sys/fs/cgroup/{group}/{name}"))]


def cores() -> int:
    """Those that we may use. Threads beyond a container's quota would only be throttled."""
    allowed = len(os.sched_getaffinity(0))
    old_style = f"{read('sys/fs/cgroup/cpu/cpu.cfs_quota_us')} {read('sys/fs/cgroup/cpu/cpu.cfs_period_us')}"
    for setting in [*control_groups("cpu.max"), old_style]:
        if quota := re.fullmatch(r"([0-9]+) ([1-9][0-9]*)", setting):
            allowed = min(allowed, max(1, math.floor(int(quota[1]) / int(quota[2]))))
    return allowed


@functools.cache
def processor() -> str:
    info = read("proc/cpuinfo")
    parts = dict.fromkeys(int(part, 16) for part in re.findall(r"CPU part\s*: (0x[0-9a-f]+)", info))
    named = re.search(r"model name\s*: (.+)", info)
    arm = " + ".join(_ARM_CORES[part] for part in parts if part in _ARM_CORES)
    return arm or (named[1].strip() if named else platform.machine())


def describe() -> str:
    board = _model()
    chip = f"{processor()}, {cores()} cores" if cores() > 1 else f"{processor()}, 1 core"
    return f"{board}, {chip}" if board else chip


def memory_megabytes(field: str) -> float:
    """This process's `VmRSS` (now) or `VmHWM` (its peak)."""
    found = re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0.0
