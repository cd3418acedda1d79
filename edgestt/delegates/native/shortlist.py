"""The 2-bit copy of an output matrix, which picks the outputs to compute exactly. core/shortlist.h has its layout.

With a subspace, the copy reads only the inputs' principal components. Half of them give nearly the same error.
"""

from collections.abc import Iterable
from ctypes import c_uint32, c_void_p
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from edgestt import core
from edgestt.delegates.native.weights import as_stored, cached_arrays
from edgestt.network.layers import Dense, Matrix, is_conformers
from edgestt.network.network import Network, Subspace
from edgestt.system.memory import aligned_empty

WEIGHTS_PER_BYTE = 4
_ROUGH_UNIT = 128
_DEEPEST = 1280  # The kernels' sums are 16 bits wide.
_LEAST_SAVING = 8  # Outputs to each place on the shortlist.
_SAMPLED_ROWS = 1024


@dataclass(frozen=True)
class RoughLayer:
    """`scales`, `totals` and `bias` are its rows', and `deviations` its columns'.

    `exact_totals` are the exact matrix's rows', and `means` its columns'.
    """

    packed: np.ndarray
    scales: np.ndarray
    totals: np.ndarray
    bias: np.ndarray
    deviations: np.ndarray
    exact_totals: np.ndarray
    means: np.ndarray


def shortlisted_layer(network: Network) -> Dense | None:
    """The last layer, if the network allows a shortlist and the kernels can use one."""
    last = network.layers[-1] if network.shortlist else None
    if not isinstance(last, Dense) or last.gelu or last.cap is not None or is_conformers(last):
        return None
    depths = (last.matrix.inputs, rough_depth(last, network.subspace))
    fits = all(depth % _ROUGH_UNIT == 0 and depth <= _DEEPEST for depth in depths)
    return last if fits and last.width >= _LEAST_SAVING * max(network.shortlist, _LEAST_SAVING) else None


def rough_depth(layer: Dense, subspace: Subspace | None) -> int:
    return len(subspace.down) if subspace else layer.matrix.inputs


def cached_rough_layer(layer: Dense, subspace: Subspace | None, source: Path) -> RoughLayer:
    def build(_: Matrix) -> Iterable[np.ndarray]:
        return vars(_within(subspace, layer) if subspace else _rough_layer(layer)).values()

    made_with = [layer.bias, *(vars(subspace).values() if subspace else ())]
    return RoughLayer(*cached_arrays([layer.matrix], source, f"rough{len(made_with)}", build, made_with))


def projection(subspace: Subspace, rough: RoughLayer) -> Dense:
    """From the layer's inputs to those of the rough product."""
    down = subspace.down * rough.deviations[:, None]
    matrix = Matrix.quantise(down)
    return Dense(matrix, bias=-(matrix.floats() * subspace.mean).sum(axis=1))


def _within(subspace: Subspace, layer: Dense) -> RoughLayer:
    """The matrix is too large to hold in floats."""
    means = _sample(layer.matrix).mean(axis=0)
    weights, scales = np.empty((layer.width, len(subspace.down)), np.int8), np.empty(layer.width, np.float32)
    bias = np.array(layer.bias)
    for first in range(0, layer.width, _SAMPLED_ROWS):
        rows = slice(first, first + _SAMPLED_ROWS)
        centred = layer.matrix.floats(rows) - means
        weights[rows], scales[rows] = vars(Matrix.quantise(centred @ subspace.up)).values()
        bias[rows] += centred @ subspace.mean
    projected = _rough_layer(Dense(Matrix(weights, scales), bias))
    return replace(projected, exact_totals=as_stored(layer.matrix).totals, means=means)


def _sample(matrix: Matrix) -> np.ndarray:
    return matrix.floats(slice(None, None, max(1, matrix.outputs // _SAMPLED_ROWS)))


def _rough_layer(layer: Dense) -> RoughLayer:
    matrix, sample = layer.matrix, _sample(layer.matrix)
    rough = RoughLayer(
        packed=aligned_empty((matrix.outputs, matrix.inputs // WEIGHTS_PER_BYTE), np.uint8),
        scales=np.empty(matrix.outputs, np.float32),
        totals=np.empty(matrix.outputs, np.float32),
        bias=layer.bias,
        exact_totals=as_stored(matrix).totals,
        means=sample.mean(axis=0),
        deviations=sample.std(axis=0) + np.float32(1e-12),
    )
    given = [np.ascontiguousarray(each) for each in (matrix.weights, matrix.scales, rough.means, 1 / rough.deviations)]
    fill = core.function("rough_matrix", None, *[c_void_p] * 4, c_uint32, c_uint32, *[c_void_p] * 3)
    fill(
        *(each.ctypes.data for each in given),
        matrix.outputs,
        matrix.inputs,
        *(each.ctypes.data for each in (rough.packed, rough.scales, rough.totals)),
    )
    return rough
