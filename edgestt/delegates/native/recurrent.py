"""Dense layers and LSTMs, on packed weights, skipping the inputs that are zero. The work is in core/network.c."""

import ctypes
import threading
import weakref
from collections.abc import Sequence
from ctypes import c_float, c_uint32, c_void_p

import numpy as np

from edgestt import core
from edgestt.delegates.base import DelegateOptions, check_chunk
from edgestt.delegates.native.processor import Pool, device
from edgestt.delegates.packing import PackedLayer, PackedMatrix
from edgestt.errors import DelegateError
from edgestt.network.layers import Lstm
from edgestt.network.network import Network
from edgestt.network.state import Output, State

_LINEAR, _CAPPED, _LSTM, _RESIDUAL_LSTM = range(4)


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


class NativeProgram:
    delegate = "native"

    def __init__(self, network: Network, packed: Sequence[PackedLayer], options: DelegateOptions, kernel: str) -> None:
        self.device = device(kernel)
        self._pool = Pool(options.threads)
        self._network = network
        self._packed = packed  # C holds pointers into these arrays.
        self._layers = (_Layer * len(packed))(*map(_layer, packed))
        self._most_steps = options.most_steps
        self._lock = threading.Lock()
        new = core.function("network_new", c_void_p, c_void_p, c_uint32, c_uint32, c_void_p, c_void_p)
        inner_loop = core.function(f"kernel_{kernel}", None)
        self._handle = new(self._layers, len(packed), options.most_steps, self._pool.address, inner_loop)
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
            run(self._handle, inputs.ctypes.data, len(inputs), recurrent.ctypes.data, values.ctypes.data)
        return Output(values, State(recurrent))
