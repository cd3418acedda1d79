"""A benchmark's findings, as JSON fields and in words."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from edgestt.evaluate.estimate import Estimate
from edgestt.evaluate.measure import Run
from edgestt.placement.board import Board
from edgestt.results import STAGES

_NOISE = 0.05  # A smaller difference between two runs is not called a gain.


@dataclass(frozen=True)
class Report:
    """`skipped` gives the reason for each delegate that did not run. `estimate` is for the same mode as the runs.

    `command_wait_estimate` and `start_estimate` are ranges of seconds.
    """

    board: Board
    model: str
    live: bool
    measured_on: str
    on_board: bool
    runs: list[Run]
    skipped: dict[str, str]
    estimate: Estimate | None
    live_estimate: Estimate | None
    warnings: list[str]
    command_wait_estimate: tuple[float, float] | None = None
    estimate_32_bit: Estimate | None = None
    live_estimate_32_bit: Estimate | None = None
    auto_memory_mb: float | None = None
    start_estimate: tuple[float, float] | None = None

    @property
    def fastest(self) -> Run:
        return min(self.runs, key=lambda run: run.rtf)

    @property
    def peak_memory_mb(self) -> float:
        """With the delegates that `auto` chooses, or else with the one that was named."""
        return self.auto_memory_mb or self.fastest.peak_memory_mb

    @property
    def fits_memory(self) -> bool:
        return self.peak_memory_mb <= self.board.memory_budget_mb

    def fields(self) -> dict[str, Any]:
        found = {"fits_memory": self.fits_memory, "verdict": " ".join(self.verdict())}
        return asdict(self) | {"board": self.board.name} | found

    def verdict(self) -> Iterator[str]:
        best = self.fastest
        where = "this board" if self.on_board and self.board.hardware else "this machine"
        pace = f"Real time on {where}" if best.rtf < 1 else f"Not real time on {where}"
        live = f"live, {best.live_rtf:.3f}"
        if best.live_rtf >= 1:
            live += ", which falls behind"
        yield f"{pace}: {best.delegate} is fastest, at RTF {best.rtf:.3f} ({live})."
        slowest = max(STAGES, key=best.stages.__getitem__)
        share = best.stages[slowest] / sum(best.stages.values())
        yield f"The slowest stage is {slowest}, with {share:.0%} of the time."
        fits = "fits" if self.fits_memory else "does not fit"
        budget = f"the profile's memory budget of {self.board.memory_budget_mb:g} MB"
        yield f"At {self.peak_memory_mb:.0f} MB, it {fits} {budget}."
        yield self._gpu_verdict()
        if self.estimate:
            low, high = self.estimate.rtf_low, self.estimate.rtf_high
            outlook = "should" if high < 1 else "may or may not" if low < 1 else "will not"
            yield f"By the estimate, which is not a measurement, a {self.board.title} {outlook} keep up."

    def _gpu_verdict(self) -> str:
        gpus, cpus = ([run for run in self.runs if run.on_gpu == wanted] for wanted in (True, False))
        if not gpus:
            on_cpu = any(run.delegate == "opencl" for run in cpus)
            return "No GPU was measured" + (": the OpenCL device here is not one." if on_cpu else ".")
        if not cpus:
            return "The GPU was measured alone, so whether it helps is not known."
        gpu, cpu = (min(runs, key=lambda run: run.rtf) for runs in (gpus, cpus))
        helps = "helps" if gpu.rtf < (1 - _NOISE) * cpu.rtf else "does not help"
        load = gpu.cpu_percent * gpu.rtf / (cpu.cpu_percent * cpu.rtf)
        return f"The GPU {helps}: it takes {gpu.rtf / cpu.rtf:.2f} times as long, with {load:.2f} times the CPU time."
