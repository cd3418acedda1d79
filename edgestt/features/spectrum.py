"""Short-time spectra and filter banks, for both kinds of features."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def hann(size: int) -> np.ndarray:
    """The periodic Hann window."""
    return np.hanning(size + 1)[:-1].astype(np.float32)


def frames_of(samples: np.ndarray, size: int, step: int) -> np.ndarray:
    """Every whole frame, as a view."""
    if len(samples) < size:
        return np.empty((0, size), samples.dtype)
    return sliding_window_view(samples, size)[::step]


class FilterBank:
    """Applies a sparse [band, bin] matrix. A dense product would wake BLAS threads that we do not control."""

    def __init__(self, matrix: np.ndarray) -> None:
        used = matrix != 0
        used[:, 0] |= ~used.any(axis=1)  # `reduceat` cannot sum an empty band.
        bands, self._bins = np.nonzero(used)
        self._weights = matrix[used].astype(np.float32)
        self._starts = np.searchsorted(bands, np.arange(len(matrix)))

    def __call__(self, spectra: np.ndarray) -> np.ndarray:
        return np.add.reduceat(spectra[:, self._bins] * self._weights, self._starts, axis=1)
