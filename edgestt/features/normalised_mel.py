"""Parakeet's log-mel spectrogram. Each band is normalised over the whole utterance, so it cannot stream."""

import numpy as np

from edgestt.features.logmel import HOP, SAMPLE_RATE
from edgestt.features.spectrum import frames_of, scaled_spectra, slaney_filters

_FFT_SIZE = 512
_WINDOW_SAMPLES = 400
_PREEMPHASIS = np.float32(0.97)
_LEAST_POWER = np.float32(2**-24)
_LEAST_DEVIATION = np.float32(1e-5)
# `scaled_spectra` divides by the size again.
_WINDOW = np.pad(np.hanning(_WINDOW_SAMPLES) * _FFT_SIZE, (_FFT_SIZE - _WINDOW_SAMPLES) // 2).astype(np.float32)


def normalised_mel(samples: np.ndarray, bands: int) -> np.ndarray:
    """[spectrum, band], for at least two hops of samples."""
    emphasised = np.concatenate([samples[:1], samples[1:] - _PREEMPHASIS * samples[:-1]]).astype(np.float32)
    frames = frames_of(np.pad(emphasised, _FFT_SIZE // 2), _FFT_SIZE, HOP)[: len(samples) // HOP]
    spectra = scaled_spectra(frames * _WINDOW)
    levels = np.log(slaney_filters(bands, _FFT_SIZE, SAMPLE_RATE)(spectra.real**2 + spectra.imag**2) + _LEAST_POWER)
    levels -= levels.mean(axis=0, dtype=np.float64).astype(np.float32)
    return np.asarray(levels / (levels.std(axis=0, ddof=1) + _LEAST_DEVIATION))
