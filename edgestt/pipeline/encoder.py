"""Whisper's encoder, run on one window at a time."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgestt.errors import ModelError
from edgestt.features import logmel
from edgestt.features.windows import LEAD, Window, WindowShape
from edgestt.tflite.interpreter import Interpreter

WIDTH = 512
LAYERS = 6
HEADS = 8
HEAD_WIDTH = WIDTH // HEADS
LONGEST_WINDOW = 1500
_MEMORY_INPUTS = tuple(f"layers.{index}.{part}" for index in range(LAYERS) for part in "kv")


def multiply_adds(frames: int, remembered: int = 0) -> tuple[int, int]:
    """The cost of one window: with int8 weights, and in float attention."""
    convolutions = WIDTH * (logmel.PATCH_WIDTH + 3 * WIDTH)
    return frames * (convolutions + LAYERS * 12 * WIDTH**2), LAYERS * 2 * WIDTH * frames * (frames + remembered)


def _positions(frames: int) -> np.ndarray:
    """Whisper's position table is these sinusoids, so it need not be stored."""
    rates = np.geomspace(1, 1e-4, WIDTH // 2)
    angles = np.arange(frames)[:, None] * rates
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=1).astype(np.float32)


@dataclass(frozen=True)
class Memory:
    """What one window leaves to the next: each layer's keys and values [head, frame, width], and recent peak levels."""

    tensors: tuple[np.ndarray, ...] = (np.empty((HEADS, 0, HEAD_WIDTH), np.float32),) * len(_MEMORY_INPUTS)
    peaks: tuple[float, ...] = ()


class Encoder:
    """Shared by all streams, which each keep their own memory."""

    def __init__(self, path: Path, threads: int) -> None:
        self.interpreter = Interpreter(path, threads)
        if set(self.interpreter.input_shapes) != {"patches", "positions", *_MEMORY_INPUTS}:
            raise ModelError(f"{path}: not an edgestt encoder; get it again with `edgestt models get en-small`")
        self._positions = _positions(0)

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """Encode samples that stand alone, as [frames, WIDTH]."""
        return self._run(logmel.patches(samples)[0], 0, Memory(), keeping=False)[0]

    def follow(self, window: Window, shape: WindowShape, memory: Memory) -> tuple[np.ndarray, Memory]:
        """Encode a stream's next window, and return its frames with the memory for the one after."""
        if not shape.memory:
            return self(window.samples), memory
        patches, peak = logmel.patches(window.samples, memory.peaks)
        if window.position:
            frames, *tensors = self._run(patches[LEAD:], window.position, memory, keeping=True)
        else:
            frames, *tensors = self._run(patches, 0, Memory(), keeping=True)
        stop = max(0, tensors[0].shape[1] - shape.after - shape.before)
        kept = tuple(each[:, max(0, stop - shape.memory) : stop].copy() for each in tensors)
        return frames, Memory(kept, (peak, *memory.peaks)[: math.ceil(shape.memory / shape.chunk)])

    def _run(self, patches: np.ndarray, position: int, memory: Memory, keeping: bool) -> list[np.ndarray]:
        positions, end = self._positions, position + len(patches)
        if len(positions) < end:
            positions = self._positions = _positions(end)
        inputs = {"patches": patches, "positions": positions[position:end]}
        inputs.update(zip(_MEMORY_INPUTS, memory.tensors, strict=True))
        return self.interpreter(inputs, None if keeping else list(self.interpreter.outputs)[:1])
