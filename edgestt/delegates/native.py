"""The `native` delegate: our own C kernels, on packed weights. The work is in core/network.c."""

import ctypes
import threading
import weakref
from collections.abc import Sequence
from ctypes import c_char_p, c_float, c_uint32, c_void_p

import numpy as np

from edgestt import core
from edgestt.delegates.base import DelegateOptions, Output, check_chunk
from edgestt.delegates.packing import PackedLayer, PackedMatrix, packed_model
from edgestt.errors import DelegateError
from edgestt.families.model import Model
from edgestt.network.layers import Lstm, zero_state
from edgestt.system import host

_LINEAR, _CAPPED, _LSTM, _RESIDUAL_LSTM = range(4)
_KERNEL_NAMES = {"avx2": "AVX2", "neon": "NEON", "plain": "plain C"}


class _Matrix(ctypes.Structure):
    _fields_ = [
        *((name, c_void_p) for name in ("panels", "scales", "starts", "outliers")),
        *((name, c_uint32) for name in ("inputs", "blocks", "bits")),
    ]


class _Layer(ctypes.Structure):
    _fields_ = [
        ("matrices", _Matrix * 2),
        ("bias", c_void_p),
        ("kind", c_uint32),
        ("width", c_uint32),
        ("cap", c_float),
        ("two_passes", c_uint32),
    ]


def _matrix(packed: PackedMatrix) -> _Matrix:
    arrays = (packed.panels, packed.scales, packed.starts, packed.outliers)
    return _Matrix(*(array.ctypes.data for array in arrays), packed.inputs, packed.blocks, packed.bits)


def _layer(packed: PackedLayer) -> _Layer:
    layer = packed.layer
    if isinstance(layer, Lstm):
        kind, cap = _RESIDUAL_LSTM if layer.residual else _LSTM, 0.0
    else:
        kind, cap = _LINEAR if layer.cap is None else _CAPPED, layer.cap or 0.0
    matrices = (_Matrix * 2)(*map(_matrix, packed.matrices))
    return _Layer(matrices, packed.bias.ctypes.data, kind, layer.width, cap, packed.two_passes)


def best_kernel() -> str:
    return str(core.function("best_kernel", c_char_p)().decode())


def vector_instructions() -> str:
    return _KERNEL_NAMES[best_kernel()]


class NativeDelegate:
    name = "native"

    def __init__(self, packed: Sequence[PackedLayer], options: DelegateOptions, kernel: str) -> None:
        self.device = f"CPU ({host.processor()}, {_KERNEL_NAMES[kernel]})"
        self._packed = packed  # C holds pointers into these arrays.
        self._layers = (_Layer * len(packed))(*map(_layer, packed))
        self._most_steps = options.most_steps
        self._lock = threading.Lock()
        new = core.function("network_new", c_void_p, c_void_p, c_uint32, c_uint32, c_uint32, c_void_p)
        inner_loop = core.function(f"kernel_{kernel}", None)
        self._network = new(self._layers, len(packed), options.most_steps, options.threads, inner_loop)
        if not self._network:
            raise DelegateError("there is not enough memory for the native delegate")
        weakref.finalize(self, core.function("network_free", None, c_void_p), self._network).atexit = False

    def initial_state(self) -> np.ndarray:
        return zero_state([each.layer for each in self._packed])

    def run(self, features: np.ndarray, state: np.ndarray) -> Output:
        features, state = np.ascontiguousarray(features, np.float32), np.array(state, np.float32)
        check_chunk(features, state, [each.layer for each in self._packed], self._most_steps)
        scores = np.empty((len(features), self._packed[-1].layer.width), np.float32)
        run = core.function("network_run", None, c_void_p, c_void_p, c_uint32, c_void_p, c_void_p)
        with self._lock:
            run(self._network, features.ctypes.data, len(features), state.ctypes.data, scores.ctypes.data)
        return Output(scores, state)


def start(model: Model, options: DelegateOptions) -> NativeDelegate:
    return NativeDelegate(packed_model(model), options, best_kernel())
