"""Signs that a board is running slower than it can. On a Pi, cpufreq hides what the firmware does."""

import contextlib
import re
import subprocess

from edgestt.system import host

_HOT_MILLIDEGREES = 80_000
_SINCE_BOOT = 16  # The firmware's bits, shifted by this, say what has happened at any time.
_FIRMWARE_BITS = (
    ("under-voltage", "use a stronger power supply"),
    ("a capped frequency", "check the power supply and cooling"),
    ("throttling", "check the power supply and cooling"),
    ("the soft temperature limit", "cool the board"),
)


def _firmware_flags() -> int:
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        answer = subprocess.run(["vcgencmd", "get_throttled"], capture_output=True, timeout=5).stdout
        if flags := re.search(rb"throttled=0x([0-9a-f]+)", answer):
            return int(flags[1], 16)
    return 0


def _voltage_alarm() -> bool:
    monitors = [path.relative_to(host.ROOT) for path in host.ROOT.glob("sys/class/hwmon/*")]
    return any(
        host.read(f"{each}/name") == "rpi_volt" and host.read(f"{each}/in0_lcrit_alarm") == "1" for each in monitors
    )


def health_warnings() -> list[str]:
    flags, warnings = _firmware_flags() | _voltage_alarm(), []
    for bit, (trouble, remedy) in enumerate(_FIRMWARE_BITS):
        if flags >> bit & (1 | 1 << _SINCE_BOOT):
            warnings.append(f"the board reports {trouble} {'now' if flags >> bit & 1 else 'since boot'}; {remedy}")
    heat = host.read("sys/class/thermal/thermal_zone0/temp")
    if heat.isdigit() and int(heat) >= _HOT_MILLIDEGREES:
        warnings.append(f"the CPU is at {int(heat) / 1000:.0f} C, where throttling begins; cool the board")
    return warnings
