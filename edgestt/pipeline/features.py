"""Samples in, the acoustic network's rows out."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from edgestt.features.steps import StepSpec
from edgestt.features.windows import Window, Windower
from edgestt.pipeline.encoder import Encoder, Memory


class FeatureStream(Protocol):
    """Yields chunks [steps, width], whose sizes and values do not depend on how the samples were cut.

    A shallow copy goes on by itself.
    """

    def push(self, samples: np.ndarray) -> Iterator[np.ndarray]: ...

    def finish(self) -> Iterator[np.ndarray]: ...


@dataclass
class EncodedStream:
    """Overlapping windows through the encoder, then a few frames to a step."""

    spec: StepSpec
    encoder: Encoder
    windower: Windower
    memory: Memory = field(default_factory=Memory)

    def __copy__(self) -> "EncodedStream":
        return replace(self, windower=copy.copy(self.windower))

    def push(self, samples: np.ndarray) -> Iterator[np.ndarray]:
        return map(self._steps, self.windower.push(samples))

    def finish(self) -> Iterator[np.ndarray]:
        return map(self._steps, self.windower.finish())

    def _steps(self, window: Window) -> np.ndarray:
        frames, self.memory = self.encoder.follow(window, self.windower.shape, self.memory)
        return self.spec.steps(frames, window.start, window.stop)
