"""A matrix as the dense kernels read it."""

import hashlib
import os
import weakref
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from ctypes import c_uint32, c_void_p
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgestt import core
from edgestt.network.layers import FourBitMatrix, Matrix
from edgestt.system.memory import aligned_empty, release_pages_of
from edgestt.system.sealed import derived_arrays

BLOCK_OUTPUTS = 64
_FOUR_BIT_DEPTH = 256
_DEPTH_UNIT = 64
_WORTH_HEADROOM = 1 << 17  # Weights. A smaller matrix, such as Whisper's first, loses more than it saves.


@dataclass(frozen=True)
class DenseWeights:
    """Filled up with zeros to a whole depth, and to one block of outputs at least. `totals` sums each row."""

    weights: np.ndarray
    scales: np.ndarray
    totals: np.ndarray


def whole_depth(width: int) -> int:
    return width + (-width) % _DEPTH_UNIT


def fits_four_bit_kernels(outputs: int, inputs: int) -> bool:
    return outputs % BLOCK_OUTPUTS == 0 and inputs % _FOUR_BIT_DEPTH == 0


def gets_headroom(matrix: Matrix) -> bool:
    return not isinstance(matrix, FourBitMatrix) and matrix.weights.size >= _WORTH_HEADROOM


def interleaves(worker: str) -> bool:
    return worker in ("avx2", "avx512", "sdot")


def as_stored(matrix: Matrix) -> DenseWeights:
    """If they need no filling, the weights are read from the model's own file."""
    if isinstance(matrix, FourBitMatrix):
        return DenseWeights(matrix.weights, matrix.scales, matrix.totals)
    return _with_totals(*_filled(matrix, outputs=max(matrix.outputs, BLOCK_OUTPUTS)))


def with_headroom(matrix: Matrix, is_interleaved: bool = False) -> DenseWeights:
    """A copy that core/headroom.c describes."""
    weights, scales = _filled(matrix, outputs=matrix.outputs + (-matrix.outputs) % BLOCK_OUTPUTS)
    scaled, factors = aligned_empty(weights.shape, np.int8), np.empty_like(scales)
    give_headroom = core.function("give_headroom", None, c_void_p, c_uint32, c_uint32, c_void_p, c_void_p)
    give_headroom(weights.ctypes.data, *weights.shape, scaled.ctypes.data, factors.ctypes.data)
    dense = _with_totals(scaled, scales / factors)
    if is_interleaved:
        core.function("interleave", None, c_void_p, c_uint32, c_uint32)(scaled.ctypes.data, *scaled.shape)
    return dense


def cached_arrays(
    matrices: Sequence[Matrix],
    source: Path,
    kind: str,
    arrays_of: Callable[[Matrix], Iterable[np.ndarray]],
    made_with: Sequence[np.ndarray] = (),
) -> Iterator[np.ndarray]:
    """What the kernels read in place of these matrices, mapped from the cache. Their scales tell one from another.

    It is made again if any of the arrays that it is `made_with` changes.
    """

    def build() -> Iterator[np.ndarray]:
        for matrix in matrices:
            yield from arrays_of(matrix)
            release_pages_of(matrix.weights)

    name = zlib.crc32(os.fsencode(f"{source} {[matrix.weights.shape for matrix in matrices]}"))
    version = hashlib.sha256(b"".join(matrix.scales.tobytes() + matrix.weights[0].tobytes() for matrix in matrices))
    settings = f"{version.hexdigest()} {[zlib.crc32(each.tobytes()) for each in made_with]}"
    return iter(derived_arrays([core.LIBRARY, Path(__file__)], f"{name:08x}.{kind}", build, settings))


_mapped: weakref.WeakKeyDictionary[Matrix, dict[bool, DenseWeights]] = weakref.WeakKeyDictionary()


def cached_with_headroom(matrices: Sequence[Matrix], source: Path, is_interleaved: bool) -> dict[Matrix, DenseWeights]:
    """Networks that share matrices share these too."""
    if missing := [matrix for matrix in matrices if is_interleaved not in _mapped.setdefault(matrix, {})]:
        kind = "interleaved" if is_interleaved else "headroom"
        arrays = cached_arrays(
            missing, source, kind, lambda matrix: vars(with_headroom(matrix, is_interleaved)).values()
        )
        for matrix in missing:
            _mapped[matrix][is_interleaved] = DenseWeights(next(arrays), next(arrays), next(arrays))
    return {matrix: _mapped[matrix][is_interleaved] for matrix in matrices}


def _filled(matrix: Matrix, outputs: int) -> tuple[np.ndarray, np.ndarray]:
    rows = (0, outputs - matrix.outputs)
    columns = (0, whole_depth(matrix.inputs) - matrix.inputs)
    weights = np.pad(matrix.weights, (rows, columns)) if rows[1] or columns[1] else matrix.weights
    return np.ascontiguousarray(weights), np.pad(matrix.scales, rows)


def _with_totals(weights: np.ndarray, scales: np.ndarray) -> DenseWeights:
    totals = np.empty(len(weights), np.float32)
    sum_rows = core.function("sum_rows", None, c_void_p, c_uint32, c_uint32, c_void_p)
    sum_rows(weights.ctypes.data, *weights.shape, totals.ctypes.data)
    return DenseWeights(weights, scales, totals)
