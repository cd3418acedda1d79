"""Turn layers into the steps of core/steps.h."""

import ctypes
from collections.abc import Sequence
from ctypes import c_float, c_uint32, c_void_p
from dataclasses import dataclass, replace

import numpy as np

from edgestt import core
from edgestt.network.layers import Attention, CrossAttention, Dense, Layer, Norm, Positions, Regroup, Residual
from edgestt.network.network import Network

TILE = 4
_DEPTH_UNIT = 64
_BLOCK_OUTPUTS = 64
_ADD, _NORM, _QUANTISE, _PRODUCT, _SPLIT_HEADS, _ATTEND = range(6)

INPUT, POSITIONS = range(2)  # Registers that a call fills itself.


class Step(ctypes.Structure):
    _fields_ = [
        *((name, c_void_p) for name in ("weights", "scales", "bias", "totals")),
        *((name, c_uint32) for name in ("kind", "input", "other", "output", "size", "width", "depth", "outputs")),
        *((name, c_uint32) for name in ("heads", "is_causal", "memory", "has_gelu")),
        ("cap", c_float),
    ]


@dataclass(frozen=True)
class _Rows:
    """Rows in a register. `size` is how many floats they have for each row that the network is given."""

    register: int
    size: int
    width: int


class Steps:
    """A network's steps, and the room that they need for each row that it is given.

    `sizes` has each register's floats. An attention's keys and values go to the two registers in `keys_values`, which
    hold nothing else.
    """

    def __init__(self, network: Network) -> None:
        self.sizes = [0, 0]
        self.keys_values: list[tuple[int, int]] = []
        self.attentions: list[Attention | CrossAttention] = []
        self.most_quantised_rows = 1
        self.most_quantised_bytes = 0
        self._steps: list[Step] = []
        self._free: list[int] = []
        self._kept_alive: list[np.ndarray] = []
        x = self._chain(network.layers, _Rows(INPUT, size=network.inputs, width=network.inputs))
        self.output = x.register
        self.output_size = x.size
        self.in_c = (Step * len(self._steps))(*self._steps)

    def _chain(self, layers: Sequence[Layer], first: _Rows) -> _Rows:
        """The first rows are left as they are, since a residual block wants them again."""
        x = first
        for layer in layers:
            y = self._layer(layer, x)
            if x.register not in (first.register, y.register):
                self._release(x)
            x = y
        return x

    def _layer(self, layer: Layer, x: _Rows) -> _Rows:
        match layer:
            case Dense():
                self._quantise(x)
                return self._product(layer, x)
            case Norm():
                return self._step(_NORM, x, scales=self._address(layer.gain), bias=self._address(layer.shift))
            case Attention() | CrossAttention():
                return self._attention(layer, x)
            case Positions():
                return self._step(_ADD, x, other=POSITIONS)
            case Regroup():
                return replace(x, width=layer.width)
        assert isinstance(layer, Residual)
        change = self._chain(layer.layers, x)
        total = self._step(_ADD, x, other=change.register)
        if change.register != x.register:
            self._release(change)
        return total

    def _attention(self, layer: Attention | CrossAttention, x: _Rows) -> _Rows:
        self._quantise(x)
        if isinstance(layer, Attention):
            self.keys_values.append(
                (self._by_head(layer.key, x, layer.heads), self._by_head(layer.value, x, layer.heads))
            )
        queries = self._product(layer.query, x)
        is_causal = isinstance(layer, Attention) and layer.causal
        mixed = self._step(_ATTEND, queries, heads=layer.heads, is_causal=is_causal, memory=2 * len(self.attentions))
        self.attentions.append(layer)
        self._release(queries)
        self._quantise(mixed)
        self._release(mixed)
        return self._product(layer.output, mixed)

    def _by_head(self, layer: Dense, x: _Rows, heads: int) -> int:
        rows = self._product(layer, x)
        self.sizes.append(0)
        self._append(_SPLIT_HEADS, rows, output=len(self.sizes) - 1, heads=heads)
        self._release(rows)
        return len(self.sizes) - 1

    def _quantise(self, x: _Rows) -> None:
        """The products that follow read the result."""
        rows = x.size // x.width
        self.most_quantised_rows = max(self.most_quantised_rows, rows)
        self.most_quantised_bytes = max(self.most_quantised_bytes, rows * _depth(x.width))
        self._append(_QUANTISE, x, depth=_depth(x.width))

    def _product(self, layer: Dense, x: _Rows) -> _Rows:
        weights, depth = layer.matrix.weights, _depth(x.width)
        filling = (0, max(0, _BLOCK_OUTPUTS - layer.width))
        if filling[1] or depth > x.width:  # Else the weights are read from the model's own file.
            weights = np.pad(weights, (filling, (0, depth - x.width)))
        address, totals = self._address(weights), np.empty(len(weights), np.float32)
        sum_rows = core.function("sum_rows", None, c_void_p, c_uint32, c_uint32, c_void_p)
        sum_rows(address, len(weights), depth, totals.ctypes.data)
        y = self._new(size=x.size // x.width * layer.width, width=layer.width)
        self._append(
            _PRODUCT,
            x,
            output=y.register,
            weights=address,
            scales=self._address(np.pad(layer.matrix.scales, filling)),
            bias=self._address(np.pad(layer.bias, filling)),
            totals=self._address(totals),
            depth=depth,
            outputs=layer.width,
            has_gelu=layer.gelu,
            cap=layer.cap or 0,
        )
        return y

    def _step(self, kind: int, x: _Rows, **fields: float) -> _Rows:
        """One whose output has the shape of its input."""
        y = self._new(x.size, x.width)
        self._append(kind, x, output=y.register, **fields)
        return y

    def _append(self, kind: int, x: _Rows, **fields: float) -> None:
        self._steps.append(Step(kind=kind, input=x.register, size=x.size, width=x.width, **fields))

    def _new(self, size: int, width: int) -> _Rows:
        """In the free register whose size is nearest."""
        if not self._free:
            self._free.append(len(self.sizes))
            self.sizes.append(0)
        register = min(self._free, key=lambda each: abs(self.sizes[each] - size))
        self._free.remove(register)
        self.sizes[register] = max(self.sizes[register], size)
        return _Rows(register, size, width)

    def _release(self, x: _Rows) -> None:
        self._free.append(x.register)

    def _address(self, array: np.ndarray) -> int:
        self._kept_alive.append(np.ascontiguousarray(array))
        return int(self._kept_alive[-1].ctypes.data)


def _depth(width: int) -> int:
    return width + (-width) % _DEPTH_UNIT
