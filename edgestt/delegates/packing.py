"""Repack the layers for the native and OpenCL kernels, once. core/kernels.h describes a panel.

A matrix's rows are cut into blocks of 64; an LSTM's block holds the four gates of 16 cells. With 4 bits, a
block is one panel: byte j has row j plus 8 in its low half, and row 32 + j in its high half. With 8 bits, it
is two panels of 32 rows.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgestt.network.description import describe
from edgestt.network.layers import GATES, Dense, Lstm, Matrix, matrices
from edgestt.network.network import Network
from edgestt.system.sealed import derived_arrays

BLOCK = 64
ENTRY_BYTES = 32
OUTLIER = np.dtype([("column", "<u2"), ("row", "u1"), ("excess", "i1")])
_MOST_OUTLIERS = 0.002  # Of a matrix's weights. Beyond that, mending them costs more than four bits save.
_FIELDS = ("panels", "scales", "starts", "outliers")
_DENSE_INPUTS_UNIT = 64
_WORTH_SKIPPING = 1 << 20  # Weights. A larger matrix waits for memory, and skipping spares that too.


@dataclass(frozen=True)
class PackedMatrix:
    """`starts` gives each block's first outlier, and then their count."""

    inputs: int
    panels: np.ndarray
    scales: np.ndarray
    starts: np.ndarray
    outliers: np.ndarray

    @property
    def blocks(self) -> int:
        return len(self.scales) // BLOCK

    @property
    def bits(self) -> int:
        return 8 * len(self.panels) // (len(self.scales) * self.inputs)

    @property
    def nbytes(self) -> int:
        return sum(getattr(self, name).nbytes for name in _FIELDS)


@dataclass(frozen=True)
class PackedLayer:
    """With `two_passes`, `native` rounds the layer's input to twice eight bits."""

    layer: Dense | Lstm
    matrices: list[PackedMatrix]
    bias: np.ndarray
    two_passes: bool
    follows_relu: bool

    def is_dense(self, index: int) -> bool:
        """Whether `native` gives a matrix to a dense kernel. For int8 weights, skipping pays only after a ReLU."""
        matrix = self.matrices[index]
        skips = index == 0 and self.follows_relu and matrix.panels.size >= _WORTH_SKIPPING
        return matrix.bits == 8 and matrix.inputs % _DENSE_INPUTS_UNIT == 0 and not skips


def fits_four_bits(weights: np.ndarray) -> bool:
    return bool(np.count_nonzero(weights > 7) + np.count_nonzero(weights < -8) <= _MOST_OUTLIERS * weights.size)


def in_blocks(rows: np.ndarray, layer: Dense | Lstm) -> np.ndarray:
    """[blocks, BLOCK, ...], filled up with zeros."""
    gates = GATES if isinstance(layer, Lstm) else 1
    rest = rows.shape[1:]
    padding = [(0, 0), (0, -layer.width % (BLOCK // gates)), *[(0, 0)] * len(rest)]
    padded = np.pad(rows.reshape(gates, layer.width, *rest), padding)
    return padded.reshape(gates, -1, BLOCK // gates, *rest).swapaxes(0, 1).reshape(-1, BLOCK, *rest)


def _pack(matrix: Matrix, layer: Dense | Lstm) -> PackedMatrix:
    weights = in_blocks(matrix.weights, layer)
    counts, outliers = np.zeros(len(weights) + 1, np.uint32), np.zeros(0, OUTLIER)
    if fits_four_bits(weights):
        small = np.clip(weights, -8, 7)
        blocks, rows, columns = np.nonzero(weights != small)
        excess = weights[blocks, rows, columns] - small[blocks, rows, columns]
        outliers = np.rec.fromarrays([columns, rows, excess], dtype=OUTLIER)
        counts[1:] = np.bincount(blocks, minlength=len(weights))
        weights = small[:, ENTRY_BYTES:] * np.int8(16) + small[:, :ENTRY_BYTES] + np.int8(8)
    panels = weights.reshape(-1, ENTRY_BYTES, matrix.inputs).swapaxes(1, 2).ravel().view(np.uint8)
    scales = in_blocks(matrix.scales, layer).ravel()
    return PackedMatrix(matrix.inputs, panels, scales, counts.cumsum(dtype=np.uint32), outliers)


def _packable(network: Network) -> list[Dense | Lstm]:
    return [layer for layer in network.layers if isinstance(layer, Dense | Lstm)]


def _with_biases(network: Network, packed: Iterator[PackedMatrix]) -> list[PackedLayer]:
    layers = _packable(network)
    return [
        PackedLayer(
            layer=layer,
            matrices=[next(packed) for _ in matrices(layer)],
            bias=in_blocks(layer.bias, layer).ravel(),
            two_passes=isinstance(layer, Dense) and layer.wide_range,
            follows_relu=isinstance(before, Dense) and before.cap is not None,
        )
        for before, layer in zip([None, *layers], layers, strict=False)
    ]


def _pack_each(network: Network) -> Iterator[PackedMatrix]:
    return (_pack(matrix, layer) for layer in _packable(network) for matrix in matrices(layer))


def pack_layers(network: Network) -> list[PackedLayer]:
    return _with_biases(network, _pack_each(network))


def cached_layers(network: Network) -> list[PackedLayer]:
    """The packed layers, mapped from the cache."""

    def build() -> Iterator[np.ndarray]:
        return (getattr(matrix, name) for matrix in _pack_each(network) for name in _FIELDS)

    settings = json.dumps(describe(network)[0])
    arrays = iter(derived_arrays([*network.sources, Path(__file__)], "packed", build, settings))
    packed = (
        PackedMatrix(matrix.inputs, *(next(arrays) for _ in _FIELDS))
        for layer in _packable(network)
        for matrix in matrices(layer)
    )
    return _with_biases(network, packed)
