"""The default model's front end: overlapping windows through the encoder, then a few frames to a step."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from edgestt.errors import ModelError
from edgestt.families import encoder
from edgestt.features.base import Cost
from edgestt.features.logmel import FRAME_SAMPLES, SAMPLE_RATE
from edgestt.features.windows import FRAMES_PER_STEP, TAIL, Window, Windower, WindowShape
from edgestt.tflite.interpreter import runtime


@dataclass(frozen=True)
class EncodedSpec:
    """A step reads the standardised frames at `offsets` from its own first frame."""

    encoder_path: Path
    file_windows: WindowShape
    live_windows: WindowShape
    offsets: tuple[int, ...]
    mean: np.ndarray
    deviation: np.ndarray

    sample_rate = SAMPLE_RATE
    frames_per_step = FRAMES_PER_STEP
    step_seconds = FRAMES_PER_STEP * FRAME_SAMPLES / SAMPLE_RATE

    def __post_init__(self) -> None:
        for shape in (self.file_windows, self.live_windows):
            sizes = (shape.before, shape.chunk - 1, shape.after - self.look_ahead, shape.memory, *self.offsets)
            whole = all(type(size) is int and size >= 0 for size in sizes) and shape.chunk % FRAMES_PER_STEP == 0
            if not whole or shape.cycle()[0][0] + TAIL + self.look_ahead > encoder.LONGEST_WINDOW:
                raise ModelError(f"the encoder cannot run {shape} with the offsets {self.offsets}")
        vectors = (self.mean, self.deviation)
        if any(each.shape != (encoder.WIDTH,) or not np.isfinite(each).all() for each in vectors):
            raise ModelError("its feature means or deviations are damaged")

    @property
    def width(self) -> int:
        return len(self.offsets) * encoder.WIDTH

    @property
    def look_ahead(self) -> int:
        return max(0, max(self.offsets) + 1 - FRAMES_PER_STEP)

    def windows(self, live: bool) -> WindowShape:
        return self.live_windows if live else self.file_windows

    def start(self, threads: int) -> "_FrontEnd":
        return _FrontEnd(self, encoder.Encoder(self.encoder_path, threads))

    def chunk_steps(self, live: bool, wished: int) -> int:
        return self.windows(live).chunk // FRAMES_PER_STEP

    def cost(self, live: bool) -> Cost:
        shape = self.windows(live)
        cycle = shape.cycle()
        seconds = len(cycle) * shape.chunk * FRAME_SAMPLES / SAMPLE_RATE
        products, attention = np.sum([encoder.multiply_adds(*sizes) for sizes in cycle], axis=0) / seconds
        return Cost(products, attention, len(cycle) * encoder.multiply_adds(1)[0] / seconds)


@dataclass(frozen=True)
class _FrontEnd:
    spec: EncodedSpec
    encoder: encoder.Encoder

    @property
    def device(self) -> str:
        return f"CPU ({runtime().kernels})"

    def stream(self, live: bool, chunk_steps: int) -> "_Stream":
        return _Stream(self, Windower(self.spec.windows(live), self.spec.look_ahead), encoder.Memory())


@dataclass
class _Stream:
    front_end: _FrontEnd
    windower: Windower
    memory: encoder.Memory

    def __copy__(self) -> "_Stream":
        return replace(self, windower=copy.copy(self.windower))

    def push(self, samples: np.ndarray) -> Iterator[np.ndarray]:
        return map(self._features, self.windower.push(samples))

    def finish(self) -> Iterator[np.ndarray]:
        return map(self._features, self.windower.finish())

    def _features(self, window: Window) -> np.ndarray:
        spec = self.front_end.spec
        frames, self.memory = self.front_end.encoder.follow(window, self.windower.shape, self.memory)
        rows = np.arange(window.start, window.stop, FRAMES_PER_STEP)[:, None] + spec.offsets
        return np.asarray(((frames - spec.mean) / spec.deviation)[rows], np.float32).reshape(len(rows), -1)
