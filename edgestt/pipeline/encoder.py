"""Run an encoder on a stream's windows."""

import math
from dataclasses import dataclass, replace

import numpy as np

from edgestt.delegates.base import Program
from edgestt.features import logmel
from edgestt.features.windows import LEAD, Window, WindowShape
from edgestt.network.network import Network
from edgestt.network.state import State


@dataclass(frozen=True)
class Memory:
    """What one window leaves to the next: keys and values, and recent peak levels."""

    state: State | None = None
    peaks: tuple[float, ...] = ()


@dataclass(frozen=True)
class Encoder:
    """Samples to frames. It is shared by all streams, which each keep their own memory."""

    network: Network
    program: Program

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """Encode samples that stand alone, as [frames, width]."""
        patches, _ = logmel.patches(samples)
        return self.program.run(patches, self.network.initial_state()).values

    def follow(self, window: Window, shape: WindowShape, memory: Memory) -> tuple[np.ndarray, Memory]:
        """Encode a stream's next window, and return its frames with the memory for the one after."""
        if not shape.memory:
            return self(window.samples), memory
        patches, peak = logmel.patches(window.samples, memory.peaks)
        state = self.network.initial_state(remember=True)
        if window.position:
            patches = patches[LEAD:]
            state = replace(memory.state or state, position=window.position)
        output = self.program.run(patches, state)
        stop = max(0, output.state.remembered_rows - shape.after - shape.before)
        kept = output.state.keeping(max(0, stop - shape.memory), stop)
        peaks = (peak, *memory.peaks)[: math.ceil(shape.memory / shape.chunk)]
        return output.values, Memory(kept, peaks)
