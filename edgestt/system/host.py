"""Facts about the machine that we are running on."""

import functools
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


def read(name: str) -> str:
    """A file under /proc or /sys, or nothing if this machine lacks it."""
    try:
        return (ROOT / name).read_text(errors="replace").strip("\0\n ")
    except OSError:
        return ""


def compatible() -> list[str]:
    """The device tree's names for the board, the most exact first."""
    names = read("proc/device-tree/compatible") or read("sys/firmware/devicetree/base/compatible")
    return names.split("\0") if names else []


def dmi_board() -> str:
    return read("sys/class/dmi/id/board_name")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@functools.cache
def processor() -> str:
    info = read("proc/cpuinfo")
    parts = dict.fromkeys(int(part, 16) for part in re.findall(r"CPU part\s*: (0x[0-9a-f]+)", info))
    named = re.search(r"model name\s*: (.+)", info)
    arm = " + ".join(_ARM_CORES[part] for part in parts if part in _ARM_CORES)
    return arm or (named[1].strip() if named else platform.machine())


def describe() -> str:
    board = read("proc/device-tree/model")
    chip = f"{processor()}, {cores()} cores" if cores() > 1 else f"{processor()}, 1 core"
    return f"{board}, {chip}" if board else chip


def memory_megabytes(field: str) -> float:
    """This process's `VmRSS` (now) or `VmHWM` (its peak)."""
    found = re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0.0
