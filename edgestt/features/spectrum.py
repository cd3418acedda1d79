"""Short-time spectra and filter banks, for both kinds of features."""

from ctypes import c_uint32, c_void_p

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edgestt import core


def hann(size: int) -> np.ndarray:
    """The periodic Hann window."""
    return np.hanning(size + 1)[:-1].astype(np.float32)


def frames_of(samples: np.ndarray, size: int, step: int) -> np.ndarray:
    """Every whole frame, as a view."""
    if len(samples) < size:
        return np.empty((0, size), samples.dtype)
    return sliding_window_view(samples, size)[::step]


def spectra_of(frames: np.ndarray, window: np.ndarray) -> np.ndarray:
    """Each frame's complex spectrum. NumPy works in single precision only if it scales, so the window undoes that."""
    return np.ascontiguousarray(np.fft.rfft(frames * (window * len(window)), norm="forward"), np.complex64)


class FilterBank:
    """Applies a sparse [band, bin] matrix. A dense product would wake BLAS threads that we do not control."""

    def __init__(self, matrix: np.ndarray) -> None:
        bands, bins = np.nonzero(matrix)
        self._band_count, self._bin_count = matrix.shape
        self._starts = np.searchsorted(bands, np.arange(self._band_count + 1)).astype(np.uint32)
        self._bins = bins.astype(np.uint32)
        self._weights = matrix[bands, bins].astype(np.float32)

    def __call__(self, spectra: np.ndarray) -> np.ndarray:
        """[spectrum, bin] to [spectrum, band]."""
        given = np.ascontiguousarray(spectra, np.float32).reshape(len(spectra), self._bin_count)
        output = np.empty((len(given), self._band_count), np.float32)
        apply = core.function("filter_bank", None, c_void_p, c_uint32, c_uint32, *[c_void_p] * 3, c_uint32, c_void_p)
        matrix = (self._starts.ctypes.data, self._bins.ctypes.data, self._weights.ctypes.data)
        apply(given.ctypes.data, *given.shape, *matrix, self._band_count, output.ctypes.data)
        return output


def with_edges(samples: np.ndarray, before: int, after: int) -> np.ndarray:
    """The first and the last sample, held for so long. `np.pad` does the same, but is slow on short arrays."""
    return np.concatenate([samples[:1].repeat(before), samples, samples[-1:].repeat(after)])
