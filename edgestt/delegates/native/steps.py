"""Turn layers into the steps of core/steps.h."""

import ctypes
import math
from collections.abc import Sequence
from ctypes import c_float, c_uint32, c_void_p
from dataclasses import dataclass, replace

import numpy as np

from edgestt import core
from edgestt.delegates.native.shortlist import cached_rough_layer, projection, shortlisted_layer
from edgestt.delegates.native.weights import (
    DenseWeights,
    as_stored,
    cached_with_headroom,
    gets_headroom,
    interleaves,
    whole_depth,
)
from edgestt.network.layers import (
    Attention,
    AveragePairs,
    Convolution,
    CrossAttention,
    Dense,
    FourBitMatrix,
    Glu,
    Layer,
    Norm,
    Positions,
    Regroup,
    Residual,
    matrices,
)
from edgestt.network.network import Network
from edgestt.system.memory import release_pages

TILE = 4
_ADD, _NORM, _QUANTISE, _PRODUCT, _ATTEND, _AVERAGE_HALVES, _SCALE, _ROUGH_PRODUCT, _REFINE = range(9)
_FOUR_BIT_PRODUCT, _CONVOLVE, _GLU = range(9, 12)

INPUT, _POSITIONS = range(2)  # Registers that a call fills itself.


class Step(ctypes.Structure):
    _fields_ = [
        *((name, c_void_p) for name in ("weights", "scales", "bias", "totals", "means")),
        *((name, c_uint32) for name in ("kind", "input", "other", "output", "size", "width", "depth", "outputs")),
        *((name, c_uint32) for name in ("heads", "is_causal", "memory", "is_self", "keys", "values")),
        *((name, c_uint32) for name in ("has_gelu", "has_silu", "shortlist", "has_headroom", "wants_total")),
        *((name, c_uint32) for name in ("distances", "bands", "stride", "kernel_times", "kernel_bands")),
        ("cap", c_float),
    ]


@dataclass(frozen=True)
class _Rows:
    """Rows in a register. `size` is how many floats they have for each row that the network is given."""

    register: int
    size: int
    width: int


@dataclass(frozen=True)
class AttentionShape:
    """A self-attention has one key for each `stride` rows that the network is given."""

    is_self: bool
    heads: int
    stride: int
    head_width: int


def _has_four_bits(layer: Dense | None) -> bool:
    return layer is not None and isinstance(layer.matrix, FourBitMatrix)


def product_steps(
    dense: DenseWeights, bias: np.ndarray, outputs: int, cap: float, has_headroom: bool
) -> ctypes.Array[Step]:
    """The two steps of one product, outside any network. The caller keeps the arrays alive."""
    depth = dense.weights.shape[1]
    both = {"width": depth, "depth": depth, "has_headroom": has_headroom}
    addresses = {name: core.address(array) for name, array in (vars(dense) | {"bias": bias}).items()}
    return (Step * 2)(Step(kind=_QUANTISE, **both), Step(kind=_PRODUCT, outputs=outputs, cap=cap, **addresses, **both))


class Steps:
    """A network's steps, and the room that they need for each row that it is given. `sizes` has each register's."""

    def __init__(self, network: Network, worker: str) -> None:
        last = shortlisted_layer(network)
        exact_layers = network.layers[:-1] if last else network.layers
        self._with_headroom = cached_with_headroom(
            [matrix for layer in exact_layers for matrix in matrices(layer) if gets_headroom(matrix)],
            network.source,
            is_interleaved=interleaves(worker),
        )
        self.sizes = [0, 0]
        self.attentions: list[AttentionShape] = []
        self.most_quantised_rows = 1
        self.most_quantised_bytes = 0
        self._steps: list[Step] = []
        self._free: list[int] = []
        self._kept_alive: list[np.ndarray] = []
        x = _Rows(INPUT, size=network.inputs, width=network.inputs)
        x = self._chain(exact_layers, x)
        if last:
            x = self._shortlisted(last, x, network)
        release_pages(*network.sources)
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
                self._quantise(x, reader=layer)
                return self._product(layer, x)
            case Norm():
                # Copies, since a read from the file would also map the weights around it.
                gain, shift = (self._address(each.copy()) for each in (layer.gain, layer.shift))
                return self._step(_NORM, x, scales=gain, bias=shift)
            case Convolution():
                return self._convolution(layer, x)
            case Glu():
                y = self._new(size=x.size // 2, width=x.width // 2)
                self._append(_GLU, x, output=y.register)
                return y
            case Attention() | CrossAttention():
                return self._attention(layer, x)
            case Positions():
                return self._step(_ADD, x, other=_POSITIONS)
            case Regroup():
                return replace(x, width=layer.width)
            case AveragePairs():
                y = self._new(size=x.size // 2, width=x.width)
                self._append(_AVERAGE_HALVES, replace(x, width=2 * x.width), output=y.register)
                return y
        assert isinstance(layer, Residual)
        change = self._chain(layer.layers, x)
        total = self._step(_ADD, x, other=change.register)
        if change.register != x.register:
            self._release(change)
        return total

    def _convolution(self, layer: Convolution, x: _Rows) -> _Rows:
        y = self._new(size=x.size // x.width // layer.stride**2 * layer.width, width=layer.width)
        self._append(
            _CONVOLVE,
            x,
            output=y.register,
            scales=self._address(layer.weights),
            bias=self._address(layer.bias),
            outputs=layer.width,
            bands=layer.bands,
            stride=layer.stride,
            kernel_times=layer.weights.shape[0],
            kernel_bands=layer.weights.shape[1],
            has_silu=layer.silu,
            cap=layer.cap or 0,
        )
        return y

    def _attention(self, layer: Attention | CrossAttention, x: _Rows) -> _Rows:
        self._quantise(x, reader=layer.query)  # The keys' and the values' matrices are of its size.
        own_rows: list[_Rows] = []
        fields = {"heads": layer.heads, "memory": len(self.attentions)}
        if isinstance(layer, Attention):
            keys, values = own_rows = [self._product(each, x, layer.heads) for each in (layer.key, layer.value)]
            fields |= {"is_self": True, "is_causal": layer.causal, "keys": keys.register, "values": values.register}
            if relative := layer.relative:
                fields |= {"scales": self._address(relative.keys), "bias": self._address(relative.bias)}
                fields |= {"distances": relative.bias.shape[1]}
        queries = self._product(layer.query, x)
        mixed = self._step(_ATTEND, queries, **fields)
        head_width = layer.query.width // layer.heads
        self.attentions.append(AttentionShape(bool(own_rows), layer.heads, x.width // x.size, head_width))
        for each in (queries, *own_rows):
            self._release(each)
        self._quantise(mixed, reader=layer.output)
        self._release(mixed)
        return self._product(layer.output, mixed)

    def _has_headroom(self, layer: Dense | None) -> bool:
        return layer is not None and layer.matrix in self._with_headroom

    def _quantise(self, x: _Rows, reader: Dense | None, for_codes: bool = False) -> None:
        """The steps that follow read the result."""
        rows = math.ceil(x.size / x.width)
        self.most_quantised_rows = max(self.most_quantised_rows, rows)
        self.most_quantised_bytes = max(self.most_quantised_bytes, rows * whole_depth(x.width))
        has_headroom, wants_total = self._has_headroom(reader), for_codes or _has_four_bits(reader)
        self._append(_QUANTISE, x, depth=whole_depth(x.width), has_headroom=has_headroom, wants_total=wants_total)

    def _product(self, layer: Dense, x: _Rows, heads: int = 0) -> _Rows:
        dense = self._with_headroom.get(layer.matrix) or as_stored(layer.matrix)
        y = self._new(size=x.size * layer.width // x.width, width=layer.width)
        self._append(
            _FOUR_BIT_PRODUCT if _has_four_bits(layer) else _PRODUCT,
            x,
            output=y.register,
            weights=self._address(dense.weights),
            scales=self._address(dense.scales),
            bias=self._address(np.concatenate([layer.bias, np.zeros(len(dense.scales) - layer.width, np.float32)])),
            totals=self._address(dense.totals),
            has_headroom=self._has_headroom(layer),
            depth=whole_depth(x.width),
            outputs=layer.width,
            heads=heads,
            has_gelu=layer.gelu,
            has_silu=layer.silu,
            cap=layer.cap or 0,
        )
        return y

    def _shortlisted(self, layer: Dense, x: _Rows, network: Network) -> _Rows:
        rough = cached_rough_layer(layer, network.subspace, network.source)
        if network.subspace:
            scaled = self._layer(projection(network.subspace, rough), x)
        else:
            scaled = self._step(_SCALE, x, scales=self._address(rough.deviations))
        y = self._new(size=x.size * layer.width // x.width, width=layer.width)
        both = {"output": y.register, "outputs": layer.width}
        self._quantise(scaled, reader=None, for_codes=True)
        self._append(
            _ROUGH_PRODUCT,
            scaled,
            depth=scaled.width,
            bias=self._address(rough.bias),
            weights=self._address(rough.packed),
            scales=self._address(rough.scales),
            totals=self._address(rough.totals),
            **both,
        )
        self._quantise(x, reader=None)
        self._append(
            _REFINE,
            x,
            depth=x.width,
            bias=self._address(layer.bias),
            weights=self._address(layer.matrix.weights),
            scales=self._address(layer.matrix.scales),
            totals=self._address(rough.exact_totals),
            means=self._address(rough.means),
            shortlist=network.shortlist,
            **both,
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
        """In the smallest free register that holds them, or else in the largest."""
        if not self._free:
            self._free.append(len(self.sizes))
            self.sizes.append(0)
        register = min(self._free, key=lambda each: (max(0, size - self.sizes[each]), self.sizes[each]))
        self._free.remove(register)
        self.sizes[register] = max(self.sizes[register], size)
        return _Rows(register, size, width)

    def _release(self, x: _Rows) -> None:
        self._free.append(x.register)

    def _address(self, array: np.ndarray) -> int:
        self._kept_alive.append(np.ascontiguousarray(array))
        return int(self._kept_alive[-1].__array_interface__["data"][0])
