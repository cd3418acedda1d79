"""Whisper's log-mel spectrogram of one window, cut into the patches that its encoder reads."""

from collections.abc import Sequence
from ctypes import c_uint32, c_void_p

import numpy as np

from edgestt import core
from edgestt.features.spectrum import FilterBank, frames_of, hann, spectra_of, with_edges

SAMPLE_RATE = 16_000
BANDS = 80
FFT_SIZE = 400
HOP = 160
BLOCK_SAMPLES = 2 * HOP  # A block of samples gives one row of the encoder's input.
BLOCK_SECONDS = BLOCK_SAMPLES / SAMPLE_RATE

# The encoder's two convolutions reach five spectra for each block: three runs of three.
PATCH = np.array([0, 1, 2, 1, 2, 3, 2, 3, 4])
PATCH_WIDTH = len(PATCH) * BANDS
_MARGIN = 2 * HOP + FFT_SIZE // 2

# Levels are log10 of power. Each window's peak is moved to that of ordinary speech, so the recording's
# gain does not matter, but by at most 40 dB, so that a silent room is not raised to a roar.
_RANGE = 8.0
_PEAK = 1.0
_QUIETEST_PEAK = -3.0
# A beep fills few bands and a thump few spectra, so neither sets the peak: it lies at most _HEADROOM above
# what so many bands reach in so many spectra.
_BROAD_BANDS = 8
_LASTING_SPECTRA = 15
_HEADROOM = 2.5
_LOUDEST = 1.5  # Above the peak.
_SILENT_POWER = 1e-20


def _slaney_filters() -> np.ndarray:
    """Triangles of equal area, evenly spaced below 1 kHz (mel 15) and logarithmically above."""
    growth = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / growth, BANDS + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * growth))
    hertz = np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE)
    triangles = [np.interp(hertz, edges[band : band + 3], [0, 1, 0]) for band in range(BANDS)]
    return np.asarray(np.array(triangles) * (2 / (edges[2:] - edges[:-2]))[:, None])


_FILTERS = FilterBank(_slaney_filters())
_WINDOW = hann(FFT_SIZE)


def _peak(levels: np.ndarray) -> float:
    broad = np.partition(levels, -_BROAD_BANDS, axis=1)[:, -_BROAD_BANDS]
    lasting = np.sort(broad)[-_LASTING_SPECTRA:][0]
    return float(min(levels.max(), lasting + _HEADROOM))


def spectrogram(samples: np.ndarray, earlier_peaks: Sequence[float] = ()) -> tuple[np.ndarray, float]:
    """Return [spectrum, band] on Whisper's scale, and their own peak level. Block n reads from spectrum 2n on."""
    frames = frames_of(with_edges(samples, _MARGIN, _MARGIN), FFT_SIZE, HOP)
    spectra = spectra_of(frames - frames.mean(axis=1, keepdims=True), _WINDOW)
    power = spectra.real**2 + spectra.imag**2
    levels = np.maximum(_FILTERS(power), np.float32(_SILENT_POWER))
    core.function("log10", None, c_void_p, c_uint32)(levels.ctypes.data, levels.size)
    peak = _peak(levels)
    levels -= np.float32(max(peak, _QUIETEST_PEAK, *earlier_peaks))
    return np.asarray((np.clip(levels, -_RANGE, _LOUDEST) + _PEAK + 4) / 4, np.float32), peak


def patches(samples: np.ndarray, earlier_peaks: Sequence[float] = ()) -> tuple[np.ndarray, float]:
    """Return [blocks, PATCH_WIDTH] for a whole number of blocks of samples, and their own peak level."""
    levels, peak = spectrogram(samples, earlier_peaks)
    count = len(samples) // BLOCK_SAMPLES
    return levels.take(2 * np.arange(count)[:, None] + PATCH, axis=0).reshape(count, PATCH_WIDTH), peak
