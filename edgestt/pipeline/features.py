"""Samples in, the acoustic network's rows out."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from edgestt.features.steps import StepSpec
from edgestt.features.windows import Window, Windower
from edgestt.pipeline.encoder import Encoder, Memory

_UNUSABLE_FRAMES = 2  # At a window's very end.


class FeatureStream(Protocol):
    """Yields chunks [steps, width], whose sizes and values do not depend on how the samples were cut.

    A shallow copy goes on by itself.
    """

    def push(self, samples: np.ndarray) -> Iterator[np.ndarray]: ...

    def finish(self) -> Iterator[np.ndarray]: ...

    def ahead(self) -> np.ndarray:
        """Any steps past the last chunk that can be had for nothing. The next chunk gives them again, better."""


@dataclass
class EncodedStream:
    """Overlapping windows through the encoder, then a few frames to a step."""

    spec: StepSpec
    encoder: Encoder
    windower: Windower
    memory: Memory = field(default_factory=Memory)
    frames_ahead: np.ndarray = field(default_factory=lambda: np.empty(0))

    def __copy__(self) -> "EncodedStream":
        return replace(self, windower=copy.copy(self.windower))

    def push(self, samples: np.ndarray) -> Iterator[np.ndarray]:
        return map(self._steps, self.windower.push(samples))

    def finish(self) -> Iterator[np.ndarray]:
        return map(self._steps, self.windower.finish())

    def ahead(self) -> np.ndarray:
        if len(self.frames_ahead) <= _UNUSABLE_FRAMES:
            return np.empty(0)
        filled = np.pad(self.frames_ahead, ((0, self.spec.look_ahead), (0, 0)), "edge")
        return self.spec.steps(filled, 0, len(self.frames_ahead) - _UNUSABLE_FRAMES)

    def _steps(self, window: Window) -> np.ndarray:
        frames, self.memory = self.encoder.follow(window, self.windower.shape, self.memory)
        if self.windower.shape.memory:  # Only live windows are worth it.
            self.frames_ahead = frames[window.stop :]
        return self.spec.steps(frames, window.start, window.stop)
