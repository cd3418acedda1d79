"""A matrix as the dense kernels read it."""

import weakref
from ctypes import c_uint32, c_void_p
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgestt import core
from edgestt.network.layers import Matrix
from edgestt.system.memory import release_pages

BLOCK_OUTPUTS = 64
_DEPTH_UNIT = 64
_WORTH_RELEASING = 1 << 19  # Bytes.


@dataclass(frozen=True)
class DenseWeights:
    """Filled up with zeros to a whole depth, and to one block of outputs at least. `totals` sums each row."""

    weights: np.ndarray
    scales: np.ndarray
    totals: np.ndarray


def whole_depth(width: int) -> int:
    return width + (-width) % _DEPTH_UNIT


def as_stored(matrix: Matrix) -> DenseWeights:
    """If they need no filling, the weights are read from the model's own file."""
    return _with_totals(*_filled(matrix))


_scaled: weakref.WeakKeyDictionary[Matrix, DenseWeights] = weakref.WeakKeyDictionary()


def with_headroom(matrix: Matrix, source: Path) -> DenseWeights:
    """A copy that core/headroom.c describes. It takes the place of the file's pages, and networks share it."""
    if matrix not in _scaled:
        weights, scales = _filled(matrix)
        scaled, factors = np.empty_like(weights), np.empty_like(scales)
        give_headroom = core.function("give_headroom", None, c_void_p, c_uint32, c_uint32, c_void_p, c_void_p)
        give_headroom(weights.ctypes.data, *weights.shape, scaled.ctypes.data, factors.ctypes.data)
        _scaled[matrix] = _with_totals(scaled, scales / factors)
        if weights.nbytes >= _WORTH_RELEASING:
            release_pages(source)
    return _scaled[matrix]


def _filled(matrix: Matrix) -> tuple[np.ndarray, np.ndarray]:
    rows = (0, max(0, BLOCK_OUTPUTS - matrix.outputs))
    columns = (0, whole_depth(matrix.inputs) - matrix.inputs)
    weights = np.pad(matrix.weights, (rows, columns)) if rows[1] or columns[1] else matrix.weights
    return np.ascontiguousarray(weights), np.pad(matrix.scales, rows)


def _with_totals(weights: np.ndarray, scales: np.ndarray) -> DenseWeights:
    totals = np.empty(len(weights), np.float32)
    sum_rows = core.function("sum_rows", None, c_void_p, c_uint32, c_uint32, c_void_p)
    sum_rows(weights.ctypes.data, *weights.shape, totals.ctypes.data)
    return DenseWeights(weights, scales, totals)
