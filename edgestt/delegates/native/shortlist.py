"""The 2-bit copy of an output matrix, which picks the outputs to compute exactly. core/shortlist.h has its layout."""

from ctypes import c_uint32, c_void_p
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgestt import core
from edgestt.delegates.native.weights import cached_arrays
from edgestt.network.layers import Dense, Matrix, is_conformers
from edgestt.network.network import Network
from edgestt.system.memory import aligned_empty

WEIGHTS_PER_BYTE = 4
_ROUGH_UNIT = 128
_DEEPEST = 1280  # The kernels' sums are 16 bits wide.
_LEAST_SAVING = 8  # Outputs to each place on the shortlist.
_SAMPLED_ROWS = 1024


@dataclass(frozen=True)
class RoughMatrix:
    """`means` and `deviations` are the columns'. `scales` and `totals` are the rows'."""

    packed: np.ndarray
    scales: np.ndarray
    totals: np.ndarray
    means: np.ndarray
    deviations: np.ndarray


def shortlisted_layer(network: Network) -> Dense | None:
    """The last layer, if the network allows a shortlist and the kernels can use one."""
    last = network.layers[-1] if network.shortlist else None
    if not isinstance(last, Dense) or last.gelu or last.cap is not None or is_conformers(last):
        return None
    fits = last.matrix.inputs % _ROUGH_UNIT == 0 and last.matrix.inputs <= _DEEPEST
    return last if fits and last.width >= _LEAST_SAVING * max(network.shortlist, _LEAST_SAVING) else None


def cached_rough_matrix(matrix: Matrix, source: Path) -> RoughMatrix:
    return RoughMatrix(*cached_arrays([matrix], source, "rough", lambda each: vars(rough_matrix(each)).values()))


def rough_matrix(matrix: Matrix) -> RoughMatrix:
    sample = matrix.floats(slice(None, None, max(1, matrix.outputs // _SAMPLED_ROWS)))
    rough = RoughMatrix(
        packed=aligned_empty((matrix.outputs, matrix.inputs // WEIGHTS_PER_BYTE), np.uint8),
        scales=np.empty(matrix.outputs, np.float32),
        totals=np.empty(matrix.outputs, np.float32),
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
