"""What the voice activity detector sees: each 80 ms of sound, against the quietest of the last two seconds.

So the level of a recording does not matter, and a fan or a hum soon looks like silence.
"""

import numpy as np

from edgestt.features.spectrum import hann

BLOCK_SECONDS = 0.08
_FRAMES = 4  # To a block. At 20 ms each, a spectrum's bins lie 50 Hz apart at any sample rate.
_BAND_EDGES = (2, 4, 6, 8, 10, 13, 16, 19, 23, 27, 32, 38, 45, 53, 61, 70, 80)
_BANDS = len(_BAND_EDGES) - 1
_FLOOR_BLOCKS = 24
_FLOOR_OFFSETS = np.arange(_FLOOR_BLOCKS)
_LEAST_POWER = 1e-10  # About that of 16-bit rounding.
WIDTH = 2 * _FRAMES * _BANDS  # A block and the one before it.


class VoiceFeatures:
    """Features for one stream. The sizes in which its blocks arrive do not change the result."""

    def __init__(self, sample_rate: int) -> None:
        frame = round(sample_rate * BLOCK_SECONDS / _FRAMES)
        self.block_samples = _FRAMES * frame
        self._window = (hann(frame) / np.sqrt(frame)).astype(np.float32)
        self._recent = np.full((_FLOOR_BLOCKS - 1, _BANDS), np.inf, np.float32)
        self._last: np.ndarray | None = None

    def __call__(self, blocks: np.ndarray) -> np.ndarray:
        """[blocks, samples] to [blocks, WIDTH]."""
        spectra = np.fft.rfft(blocks.reshape(len(blocks), _FRAMES, -1) * self._window)[..., : _BAND_EDGES[-1]]
        power = np.zeros((len(blocks), _FRAMES, _BAND_EDGES[-1]), np.float32)
        power[..., : spectra.shape[-1]] = spectra.real**2 + spectra.imag**2
        bands = np.add.reduceat(power, _BAND_EDGES[:-1], axis=2) + np.float32(_LEAST_POWER)

        recent = np.concatenate([self._recent, bands.sum(axis=1) / _FRAMES])
        floors = recent[np.arange(len(blocks))[:, None] + _FLOOR_OFFSETS].min(axis=1)
        before = np.concatenate([bands[:1] if self._last is None else self._last, bands[:-1]])
        self._recent, self._last = recent[len(blocks) :], bands[-1:]
        above_floor = np.log10(np.concatenate([before, bands], axis=1) / floors[:, None])
        return np.asarray(above_floor.reshape(len(blocks), WIDTH))
