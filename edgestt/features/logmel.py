"""Whisper's log-mel spectrogram of one window, cut into the patches that its encoder reads.

core/features.c says how the levels are freed from the recording's gain.
"""

import ctypes
import math
from collections.abc import Sequence
from ctypes import c_float, c_uint32, c_void_p

import numpy as np

from edgestt import core
from edgestt.features.spectrum import hann, scaled_spectra, slaney_filters, with_edges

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

_FILTERS = slaney_filters(BANDS, FFT_SIZE, SAMPLE_RATE)
_WINDOW = hann(FFT_SIZE) * FFT_SIZE  # `scaled_spectra` divides by that again.


def spectrogram(samples: np.ndarray, earlier_peaks: Sequence[float] = ()) -> tuple[np.ndarray, float]:
    """Return [spectrum, band] on Whisper's scale, and their own peak level. Block n reads from spectrum 2n on."""
    padded = with_edges(samples.astype(np.float32, copy=False), _MARGIN, _MARGIN)
    count = 1 + (len(padded) - FFT_SIZE) // HOP
    frames = np.empty((count, FFT_SIZE), np.float32)
    cut_frames = core.function("windowed_frames", None, c_void_p, c_void_p, c_uint32, c_void_p)
    cut_frames(core.address(padded), core.address(_WINDOW), count, core.address(frames))
    spectra = scaled_spectra(frames)
    levels = np.empty((count, BANDS), np.float32)
    log_mel = core.function("log_mel", c_float, c_void_p, c_void_p, c_uint32, c_float, c_void_p)
    earlier_peak = max(earlier_peaks, default=-math.inf)
    peak = log_mel(ctypes.addressof(_FILTERS), core.address(spectra), count, earlier_peak, core.address(levels))
    return levels, peak


def patches(samples: np.ndarray, earlier_peaks: Sequence[float] = ()) -> tuple[np.ndarray, float]:
    """Return [blocks, PATCH_WIDTH] for a whole number of blocks of samples, and their own peak level."""
    levels, peak = spectrogram(samples, earlier_peaks)
    count = len(samples) // BLOCK_SAMPLES
    return levels.take(2 * np.arange(count)[:, None] + PATCH, axis=0).reshape(count, PATCH_WIDTH), peak


def block_power(samples: np.ndarray) -> np.ndarray:
    """Of each block, in a whole number of them."""
    return np.asarray(samples.reshape(-1, BLOCK_SAMPLES).var(axis=1))
