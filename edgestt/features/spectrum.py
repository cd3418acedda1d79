"""Short-time spectra and filter banks, for all kinds of features."""

import ctypes
import functools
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


def scaled_spectra(frames: np.ndarray) -> np.ndarray:
    """Each frame's complex spectrum, divided by its length. NumPy works in single precision only if it scales."""
    return np.ascontiguousarray(np.fft.rfft(frames, norm="forward"), np.complex64)


class FilterBank(ctypes.Structure):
    """Applies a sparse [band, bin] matrix. A dense product would wake BLAS threads that we do not control."""

    _fields_ = [
        *((name, c_void_p) for name in ("starts", "bins", "weights")),
        *((name, c_uint32) for name in ("bands", "width")),
    ]

    def __init__(self, matrix: np.ndarray) -> None:
        bands, bins = np.nonzero(matrix)
        starts = np.searchsorted(bands, np.arange(len(matrix) + 1))
        self._arrays = (starts.astype(np.uint32), bins.astype(np.uint32), matrix[bands, bins].astype(np.float32))
        super().__init__(*(array.ctypes.data for array in self._arrays), *matrix.shape)

    def __call__(self, spectra: np.ndarray) -> np.ndarray:
        """[spectrum, bin] to [spectrum, band]."""
        given = np.ascontiguousarray(spectra, np.float32).reshape(len(spectra), self.width)
        output = np.empty((len(given), self.bands), np.float32)
        apply = core.function("filter_bank", None, c_void_p, c_void_p, c_uint32, c_void_p)
        apply(ctypes.addressof(self), given.ctypes.data, len(given), output.ctypes.data)
        return output


@functools.cache
def slaney_filters(bands: int, fft_size: int, sample_rate: int) -> FilterBank:
    """Triangles of equal area, evenly spaced below 1 kHz (mel 15) and logarithmically above."""
    growth = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(sample_rate / 2000) / growth, bands + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * growth))
    hertz = np.fft.rfftfreq(fft_size, 1 / sample_rate)
    triangles = [np.interp(hertz, edges[band : band + 3], [0, 1, 0]) for band in range(bands)]
    return FilterBank(np.array(triangles) * (2 / (edges[2:] - edges[:-2]))[:, None])


def with_edges(samples: np.ndarray, before: int, after: int) -> np.ndarray:
    """The first and the last sample, held for so long. `np.pad` does the same, but is slow on short arrays."""
    return np.concatenate([samples[:1].repeat(before), samples, samples[-1:].repeat(after)])
