"""A streaming polyphase resampler. It is our own because soxr has no wheel for 32-bit ARM."""

import functools
import math
from ctypes import c_uint32, c_void_p

import numpy as np

from edgestt import core

_ZERO_CROSSINGS = 24
_CUTOFF = 0.95  # Of the lower rate's Nyquist frequency.
_KAISER_BETA = 7.5
_MOST_PHASES = 1024


@functools.lru_cache(maxsize=4)
def _filters(source_rate: int, target_rate: int) -> np.ndarray:
    """A windowed sinc for each fraction of a sample at which an output can fall: [phases, taps]."""
    phases = min(target_rate // math.gcd(source_rate, target_rate), _MOST_PHASES)
    band = min(1.0, target_rate / source_rate)
    half = math.ceil(_ZERO_CROSSINGS / band)
    distances = np.arange(1 - half, half + 1) - np.arange(phases)[:, None] / phases
    filters = np.sinc(distances * band * _CUTOFF) * np.i0(_KAISER_BETA * np.sqrt(1 - (distances / half) ** 2))
    return np.asarray(filters / filters.sum(axis=1, keepdims=True), np.float32)


class Resampler:
    """Output n lies at the time n / target_rate: there is no delay. The first and last samples are held."""

    def __init__(self, source_rate: int, target_rate: int) -> None:
        self._source_rate = source_rate
        self._target_rate = target_rate
        self._filters = _filters(source_rate, target_rate)
        self._taps = self._filters.shape[1]
        self._held = np.empty(0, np.float32)
        self._position = 0  # Of the next output from the start of `_held`, in 1 / target_rate of a sample.

    def push(self, samples: np.ndarray) -> np.ndarray:
        if self._source_rate == self._target_rate or not len(samples):
            return samples
        lead = self._held if len(self._held) else np.full(self._taps // 2 - 1, samples[0])
        held = np.concatenate([lead, samples], dtype=np.float32)
        whole_frames = max(0, len(held) - self._taps + 1)
        positions = np.arange(self._position, whole_frames * self._target_rate, self._source_rate, dtype=np.int64)
        self._position += len(positions) * self._source_rate - whole_frames * self._target_rate
        self._held = held[whole_frames:]
        return self._filtered(held, positions)

    def finish(self) -> np.ndarray:
        return self.push(np.repeat(self._held[-1:], self._taps // 2))

    def _filtered(self, samples: np.ndarray, positions: np.ndarray) -> np.ndarray:
        starts, fractions = np.divmod(positions, self._target_rate)
        phases = fractions * len(self._filters) // self._target_rate
        output = np.empty(len(positions), np.float32)
        polyphase = core.function(
            "polyphase", None, c_void_p, c_void_p, c_uint32, c_void_p, c_void_p, c_uint32, c_void_p
        )
        polyphase(
            samples.ctypes.data,
            self._filters.ctypes.data,
            self._taps,
            starts.ctypes.data,
            phases.ctypes.data,
            len(output),
            output.ctypes.data,
        )
        return output
