"""Samples as they arrive, to one channel at the model's rate."""

import logging
from collections.abc import Iterator

import numpy as np

from edgestt.audio.mix import Mixer
from edgestt.audio.pcm import check_shape
from edgestt.audio.resample import Resampler

_BLOCK_SECONDS = 0.08
_TOO_LOUD = 16.0
_TOO_QUIET = 2.0**-16  # 16-bit values that are taken for 32-bit ones reach no higher.

_log = logging.getLogger(__name__)


class Intake:
    """It works in blocks of its own size, so the sizes that it is given cannot change what comes out."""

    def __init__(self, sample_rate: int, channels: int, target_rate: int) -> None:
        check_shape(sample_rate, channels)
        self.sample_rate = sample_rate
        self.channels = channels
        self._block = round(sample_rate * _BLOCK_SECONDS)
        self._mixer = Mixer(channels)
        self._resampler = Resampler(sample_rate, target_rate)
        self._held = np.empty((0, channels), np.float32)
        self._peak = 0.0

    def push(self, samples: np.ndarray) -> np.ndarray:
        peak = float(np.abs(samples).max(initial=0))
        if self._peak <= _TOO_LOUD < peak:
            _log.warning("samples reach %.0f, but floats should lie in -1..1; divide them by their full scale", peak)
        self._peak = max(self._peak, peak)
        held = np.concatenate([self._held, samples])
        whole = len(held) - len(held) % self._block
        self._held = held[whole:]
        if not whole:
            return np.empty(0, np.float32)
        return np.concatenate([np.empty(0, np.float32), *self._convert(held[:whole])])

    def finish(self) -> np.ndarray:
        if 0 < self._peak <= _TOO_QUIET:
            _log.warning("the audio is all but silent; are these 16-bit values in a 32-bit type?")
        return np.concatenate([*self._convert(self._held), self._resampler.finish()])

    def _convert(self, samples: np.ndarray) -> Iterator[np.ndarray]:
        for start in range(0, len(samples), self._block):
            yield self._resampler.push(self._mixer(samples[start : start + self._block]))
