"""How an acoustic network reads an encoder: in which windows, and which frames make one of its steps."""

from dataclasses import astuple, dataclass, replace

import numpy as np

from edgestt.errors import ModelError
from edgestt.features.logmel import BLOCK_SAMPLES, SAMPLE_RATE
from edgestt.features.windows import BLOCKS_PER_STEP, SHORTEST_WINDOW, TAIL, WindowShape, whole_steps


@dataclass(frozen=True, eq=False)
class StepSpec:
    """Steps made of encoder frames. A step reads the standardised frames at `offsets` from its own first frame.

    `shortest_live_chunk` is the shortest that the network was trained on, if that is not the live windows' own.
    `one_pass_after` is the live windows' context where no second pass will mend the network's text, if that differs.
    """

    file_windows: WindowShape
    live_windows: WindowShape
    offsets: tuple[int, ...]
    mean: np.ndarray
    deviation: np.ndarray
    shortest_live_chunk: int | None = None
    one_pass_after: int | None = None
    stride: int = 1  # The blocks of samples to an encoder frame.

    sample_rate = SAMPLE_RATE
    frames_per_step = 2  # Of CTC scores.
    step_seconds = BLOCKS_PER_STEP * BLOCK_SAMPLES / SAMPLE_RATE

    def __post_init__(self) -> None:
        for shape in self._shapes:
            sizes = (
                shape.before,
                shape.chunk - 1,
                shape.after - self.look_ahead,
                shape.memory,
                shape.silence,
                *self.offsets,
            )
            if not all(type(size) is int and size >= 0 for size in sizes) or shape.chunk % BLOCKS_PER_STEP:
                raise ModelError(f"the encoder cannot run {shape} with the offsets {self.offsets}")
            if any(size % self.stride for size in astuple(shape)) or not 0 <= shape.silence <= SHORTEST_WINDOW:
                raise ModelError(f"{shape} does not fit an encoder with a stride of {self.stride}")
        same_shape = self.mean.ndim == 1 and self.mean.shape == self.deviation.shape
        if not (same_shape and np.isfinite(self.mean).all() and (self.deviation > 0).all()):
            raise ModelError("its feature means or deviations are damaged")

    @property
    def _one_pass_windows(self) -> WindowShape:
        return replace(self.live_windows, after=self.one_pass_after or self.live_windows.after)

    @property
    def _shapes(self) -> tuple[WindowShape, ...]:
        return (self.file_windows, self.live_windows, self._one_pass_windows)

    @property
    def width(self) -> int:
        return len(self.offsets) * len(self.mean)

    @property
    def look_ahead(self) -> int:
        """The blocks that a step reads past its own."""
        return max(0, (max(self.offsets) + 1) * self.stride - BLOCKS_PER_STEP)

    @property
    def longest_window(self) -> int:
        return max(shape.first_blocks for shape in self._shapes) + TAIL + self.look_ahead

    def with_live_chunk(self, seconds: float) -> "StepSpec":
        """The same, with the live chunk as near to that length as the network allows."""
        longest = self.live_windows.chunk
        wished = whole_steps(round(seconds * SAMPLE_RATE / BLOCK_SAMPLES))
        chunk = min(max(wished, self.shortest_live_chunk or longest), longest)
        return replace(self, live_windows=replace(self.live_windows, chunk=chunk))

    def for_one_pass(self) -> "StepSpec":
        return replace(self, live_windows=self._one_pass_windows)

    def windows(self, live: bool) -> WindowShape:
        return self.live_windows if live else self.file_windows

    def window_steps(self, live: bool) -> int:
        return self.windows(live).chunk // BLOCKS_PER_STEP

    def steps(self, frames: np.ndarray, start: int, stop: int) -> np.ndarray:
        """[step, width] for a range of a window's blocks."""
        rows = np.arange(start, stop, BLOCKS_PER_STEP)[:, None] // self.stride + self.offsets
        standardised = (frames - self.mean) / self.deviation
        return np.asarray(standardised[rows], np.float32).reshape(len(rows), -1)
