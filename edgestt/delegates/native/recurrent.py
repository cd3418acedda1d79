"""Dense layers and LSTMs, on packed weights. The work is in core/network.c."""

import ctypes
import threading
import weakref
from collections.abc import Iterable, Sequence
from ctypes import c_float, c_uint32, c_void_p
from pathlib import Path

import numpy as np

from edgestt import core
from edgestt.delegates.base import DelegateOptions, check_chunk
from edgestt.delegates.native.processor import best_kernel, best_worker, device, shared_pool
from edgestt.delegates.native.steps import Step, product_steps
from edgestt.delegates.native.weights import (
    DenseWeights,
    as_stored,
    cached_arrays,
    gets_headroom,
    interleaves,
    with_headroom,
)
from edgestt.delegates.packing import PackedLayer, PackedMatrix, in_blocks
from edgestt.errors import DelegateError
from edgestt.network.layers import Dense, Lstm, Matrix, matrices
from edgestt.network.network import Network
from edgestt.network.state import Output, State
from edgestt.system.memory import aligned_empty

_LINEAR, _CAPPED, _LSTM, _RESIDUAL_LSTM = range(4)


class _Matrix(ctypes.Structure):
    _fields_ = [
        *((name, c_void_p) for name in ("panels", "scales", "starts", "outliers")),
        *((name, c_uint32) for name in ("inputs", "blocks", "bits", "is_dense")),
    ]


class _Layer(ctypes.Structure):
    _fields_ = [
        ("matrices", _Matrix * 2),
        ("bias", c_void_p),
        ("tiled", ctypes.POINTER(Step)),
        ("kind", c_uint32),
        ("width", c_uint32),
        ("cap", c_float),
        ("two_passes", c_uint32),
    ]


def _is_tiled(packed: PackedLayer) -> bool:
    return packed.is_dense(0) and not packed.two_passes


def _has_headroom(layer: Dense | Lstm) -> bool:
    """An LSTM's gates squash the error that it brings. A dense layer would pass it on."""
    return isinstance(layer, Lstm) and gets_headroom(layer.matrix)


def _tiled_weights(packed: Sequence[PackedLayer], source: Path, worker: str) -> dict[Matrix, DenseWeights]:
    """Their rows are in the order of the blocks."""
    layers = {each.layer.matrix: each.layer for each in packed if _is_tiled(each)}

    def arrays_of(matrix: Matrix) -> Iterable[np.ndarray]:
        weights, scales = (in_blocks(rows, layers[matrix]) for rows in (matrix.weights, matrix.scales))
        reordered = Matrix(weights.reshape(-1, matrix.inputs), scales.ravel())
        dense = with_headroom(reordered, interleaves(worker)) if _has_headroom(layers[matrix]) else as_stored(reordered)
        return vars(dense).values()

    arrays = cached_arrays(list(layers), source, f"tiled-{worker}", arrays_of) if layers else iter(())
    return {matrix: DenseWeights(next(arrays), next(arrays), next(arrays)) for matrix in layers}


def _weights(packed: PackedLayer, index: int) -> np.ndarray:
    if not packed.is_dense(index) or (index == 0 and _is_tiled(packed)):
        return packed.matrices[index].panels
    rows = in_blocks(matrices(packed.layer)[index].weights, packed.layer)
    aligned = aligned_empty(rows.shape, np.int8)
    aligned[...] = rows
    return aligned


def _matrix(packed: PackedMatrix, weights: np.ndarray, is_dense: bool) -> _Matrix:
    arrays = (weights, packed.scales, packed.starts, packed.outliers)
    return _Matrix(*(core.address(array) for array in arrays), packed.inputs, packed.blocks, packed.bits, is_dense)


def _layer(packed: PackedLayer, weights: list[np.ndarray], tiled: DenseWeights | None) -> _Layer:
    layer = packed.layer
    if isinstance(layer, Lstm):
        kind, cap, outputs = _RESIDUAL_LSTM if layer.residual else _LSTM, 0.0, len(packed.bias)
    else:
        kind, cap, outputs = _LINEAR if layer.cap is None else _CAPPED, layer.cap or 0.0, layer.width
    in_c = [_matrix(each, weights[index], packed.is_dense(index)) for index, each in enumerate(packed.matrices)]
    steps = product_steps(tiled, packed.bias, outputs, cap, _has_headroom(layer)) if tiled else None
    return _Layer((_Matrix * 2)(*in_c), core.address(packed.bias), steps, kind, layer.width, cap, packed.two_passes)


class NativeProgram:
    delegate = "native"

    def __init__(self, network: Network, packed: Sequence[PackedLayer], options: DelegateOptions, kernel: str) -> None:
        self.device = device(kernel)
        self._pool = shared_pool(options)
        self._network = network
        self._packed = packed  # C holds pointers into these arrays, and the next two.
        self._weights = [[_weights(layer, index) for index in range(len(layer.matrices))] for layer in packed]
        worker = best_worker() if kernel == best_kernel() else kernel
        self._tiled = _tiled_weights(packed, network.source, worker)
        tiled = [self._tiled.get(each.layer.matrix) for each in packed]
        self._layers = (_Layer * len(packed))(*map(_layer, packed, self._weights, tiled))
        self._most_steps = options.most_steps
        self._lock = threading.Lock()
        new = core.function("network_new", c_void_p, c_void_p, c_uint32, c_uint32, *[c_void_p] * 4)
        names = (f"kernel_{kernel}", f"dense_kernel_{worker if worker == 'sdot' else kernel}", f"worker_{worker}")
        kernels = [core.function(name, None) for name in names]
        self._handle = new(self._layers, len(packed), options.most_steps, self._pool.address, *kernels)
        if not self._handle:
            raise DelegateError("there is not enough memory for the native delegate")
        weakref.finalize(self, core.function("network_free", None, c_void_p), self._handle).atexit = False

    def run(self, inputs: np.ndarray, state: State) -> Output:
        check_chunk(inputs, state, self._network, self._most_steps)
        inputs = np.ascontiguousarray(inputs, np.float32)
        recurrent = np.array(state.recurrent, np.float32)
        values = np.empty((len(inputs), self._network.outputs), np.float32)
        run = core.function("network_run", None, c_void_p, c_void_p, c_uint32, c_void_p, c_void_p)
        with self._lock:
            run(self._handle, core.address(inputs), len(inputs), core.address(recurrent), core.address(values))
        return Output(values, State(recurrent))
