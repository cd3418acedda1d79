"""A board's real-time factor, as a range, from counted work and published figures. docs/boards.md has the method."""

from dataclasses import dataclass, replace

from edgestt.evaluate.count import Cost
from edgestt.placement.board import Hardware

# DeepSpeech on a Pi 3 took three times its bound. The same margin covers what is not counted.
_MARGIN = 3.0


@dataclass(frozen=True)
class Estimate:
    """A range of real-time factors. The counts are for one second of audio."""

    rtf_low: float
    rtf_high: float
    threads: int
    multiply_adds: float
    weight_bytes: float


def estimate(cost: Cost, hardware: Hardware, threads: int) -> Estimate:
    """At best, arithmetic and memory overlap and each runs at its peak. At worst, they add up, with the margin."""
    threads = min(threads, hardware.cores)
    cycles = cost.integer_multiply_adds / hardware.int8_multiply_adds_per_cycle
    cycles += cost.sparse_multiply_adds / hardware.sparse_multiply_adds_per_cycle
    cycles += cost.float_multiply_adds / hardware.float_multiply_adds_per_cycle
    arithmetic = float(cycles) / (threads * hardware.gigahertz * 1e9)
    memory = float(cost.weight_bytes) / (hardware.read_gb_per_second * 1e9)
    multiply_adds = float(cost.integer_multiply_adds + cost.sparse_multiply_adds + cost.float_multiply_adds)
    return Estimate(
        rtf_low=max(arithmetic, memory),
        rtf_high=_MARGIN * (arithmetic + memory),
        threads=threads,
        multiply_adds=multiply_adds,
        weight_bytes=float(cost.weight_bytes),
    )


def estimate_32_bit(cost: Cost, hardware: Hardware, threads: int) -> Estimate | None:
    """The same on a 32-bit system, where the dense kernel has half the registers and no `sdot`."""
    if hardware.int8_32_bit_multiply_adds_per_cycle is None:
        return None
    narrow = replace(hardware, int8_multiply_adds_per_cycle=hardware.int8_32_bit_multiply_adds_per_cycle)
    return estimate(cost, narrow, threads)
