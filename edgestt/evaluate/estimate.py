"""A board's speed, as a range, from counted work and simulated rates. docs/boards.md has the method."""

from dataclasses import dataclass, replace

from edgestt.evaluate.count import Cost
from edgestt.placement.board import Hardware

# The simulator knows no caches or throttling. Boards have taken up to so much longer than it says.
_MARGIN = 1.55
# These run on one thread: a warm start, and for each second of speech the features, the search and Python.
_START_INSTRUCTIONS = 1.2e9
_INSTRUCTIONS_PER_SECOND = 25e6


@dataclass(frozen=True)
class Estimate:
    """A range of real-time factors. The counts are for one second of audio."""

    rtf_low: float
    rtf_high: float
    threads: int
    multiply_adds: float
    weight_bytes: float


def estimate(cost: Cost, hardware: Hardware, threads: int) -> Estimate:
    """For a second of speech. At best, arithmetic and memory overlap. At worst, they add up, with the margin."""
    threads = min(threads, hardware.cores)
    cycles = cost.integer_multiply_adds / hardware.int8_multiply_adds_per_cycle
    cycles += cost.sparse_multiply_adds / hardware.sparse_multiply_adds_per_cycle
    cycles += cost.float_multiply_adds / hardware.float_multiply_adds_per_cycle
    arithmetic = float(cycles) / (threads * hardware.gigahertz * 1e9)
    memory = float(cost.weight_bytes) / (hardware.read_gb_per_second * 1e9)
    serial = _serial_seconds(_INSTRUCTIONS_PER_SECOND, hardware)
    multiply_adds = float(cost.integer_multiply_adds + cost.sparse_multiply_adds + cost.float_multiply_adds)
    return Estimate(
        rtf_low=serial + max(arithmetic, memory),
        rtf_high=_MARGIN * (serial + arithmetic + memory),
        threads=threads,
        multiply_adds=multiply_adds,
        weight_bytes=float(cost.weight_bytes),
    )


def start_estimate(hardware: Hardware) -> tuple[float, float]:
    """In seconds, with the caches filled and their files in memory."""
    seconds = _serial_seconds(_START_INSTRUCTIONS, hardware)
    return seconds, _MARGIN * seconds


def _serial_seconds(instructions: float, hardware: Hardware) -> float:
    return instructions / (hardware.instructions_per_cycle * hardware.gigahertz * 1e9)


def estimate_32_bit(cost: Cost, hardware: Hardware, threads: int) -> Estimate | None:
    """The same on a 32-bit system, where the dense kernel has half the registers and no `sdot`."""
    if hardware.int8_32_bit_multiply_adds_per_cycle is None:
        return None
    narrow = replace(hardware, int8_multiply_adds_per_cycle=hardware.int8_32_bit_multiply_adds_per_cycle)
    return estimate(cost, narrow, threads)
