"""The kinds of layer. Each turns rows of floats into rows of floats; network/reference.py says exactly how."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from edgestt.errors import ModelError

GATES = 4  # An LSTM's rows, in this order: input gate, candidate, forget gate, output gate.
NORM_EPSILON = 1e-5
NO_CAP = 1e9  # With this cap, a layer has a plain ReLU.
FOUR_BIT_UNIT = 128
_MIDDLE_CODE = 7.5
_PEAK_SHARES = (0.4, 0.5, 0.6, 0.75, 0.9)  # Where a row's highest level may lie. Larger weights are clipped.
_ROWS_AT_ONCE = 16  # So many stay in the cache.


def _peaks(weights: np.ndarray) -> np.ndarray:
    peaks = np.abs(weights).max(axis=1)
    if not np.isfinite(peaks).all():
        raise ModelError("some of its weights are infinite or not numbers; copy or export it again")
    return np.where(peaks > 0, peaks, 1).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Matrix:
    """int8 weights [outputs, inputs], and the scale of each output."""

    weights: np.ndarray
    scales: np.ndarray

    @classmethod
    def quantise(cls, weights: np.ndarray) -> "Matrix":
        scales = _peaks(weights) / np.float32(127)
        return cls(np.round(weights / scales[:, None]).astype(np.int8), scales)

    @property
    def outputs(self) -> int:
        return int(self.weights.shape[0])

    @property
    def inputs(self) -> int:
        return int(self.weights.shape[1])

    def floats(self, rows: slice | list[int] = slice(None)) -> np.ndarray:
        return np.asarray(self.weights[rows] * self.scales[rows, None], np.float32)


@dataclass(frozen=True, eq=False)
class FourBitMatrix(Matrix):
    """Codes from 0 to 15, which stand for -7.5 to 7.5 times an output's scale. `totals` sums each output's levels.

    Of each FOUR_BIT_UNIT inputs, byte j holds input j in its low half, and input j + 64 in its high half.
    """

    totals: np.ndarray

    @classmethod
    def quantise(cls, weights: np.ndarray) -> "FourBitMatrix":
        blocks = [_four_bits(weights[at : at + _ROWS_AT_ONCE]) for at in range(0, len(weights), _ROWS_AT_ONCE)]
        codes, scales = map(np.concatenate, zip(*blocks, strict=True))
        halves = codes.reshape(len(codes), -1, 2, FOUR_BIT_UNIT // 2)
        packed = (halves[:, :, 0] | halves[:, :, 1] << 4).reshape(len(codes), -1)
        return cls(packed, scales, totals=(codes.sum(axis=1) - _MIDDLE_CODE * codes.shape[1]).astype(np.float32))

    @property
    def inputs(self) -> int:
        return 2 * int(self.weights.shape[1])

    def floats(self, rows: slice | list[int] = slice(None)) -> np.ndarray:
        units = self.weights[rows].reshape(-1, self.inputs // FOUR_BIT_UNIT, FOUR_BIT_UNIT // 2)
        codes = np.concatenate([units & 15, units >> 4], axis=2).reshape(-1, self.inputs)
        return np.asarray((codes - np.float32(_MIDDLE_CODE)) * self.scales[rows, None], np.float32)


def _four_bits(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Codes and scales. Each row takes the scale with the least squared error."""
    scales = np.outer(_PEAK_SHARES, _peaks(weights) / _MIDDLE_CODE).astype(np.float32)
    exact = weights / scales[:, :, None] + np.float32(_MIDDLE_CODE)
    codes = np.rint(exact).clip(0, 15)
    exact -= codes
    best, rows = (np.einsum("sri,sri->sr", exact, exact) * scales**2).argmin(axis=0), np.arange(len(weights))
    return codes[best, rows].astype(np.uint8), scales[best, rows]


@dataclass(frozen=True, eq=False)
class Dense:
    """A matrix product and a bias, then clipping to 0..`cap`, or a GELU, or a SiLU, or nothing.

    `wide_range` says that its inputs differ so much in size that eight bits hold them badly.
    """

    matrix: Matrix
    bias: np.ndarray
    cap: float | None = None
    gelu: bool = False
    wide_range: bool = False
    silu: bool = False

    @property
    def width(self) -> int:
        return self.matrix.outputs


@dataclass(frozen=True, eq=False)
class Lstm:
    """An LSTM. `matrix` reads the input and `recurrent` the last output. A residual one adds its input."""

    matrix: Matrix
    recurrent: Matrix
    bias: np.ndarray
    residual: bool

    @property
    def width(self) -> int:
        return self.recurrent.inputs


@dataclass(frozen=True, eq=False)
class Norm:
    """A layer norm."""

    gain: np.ndarray
    shift: np.ndarray


@dataclass(frozen=True, eq=False)
class Convolution:
    """A depthwise convolution, padded with zeros, then clipping to 0..`cap`, or a SiLU, or nothing.

    `weights` are [time, band, channel]. Each frame of its input is a row for each of its `bands`, and the `stride`
    holds for both. If the rows have a single value, every channel reads that.
    """

    weights: np.ndarray
    bias: np.ndarray
    bands: int = 1
    stride: int = 1
    cap: float | None = None
    silu: bool = False

    @property
    def width(self) -> int:
        return len(self.bias)


@dataclass(frozen=True, eq=False)
class Glu:
    """A gated linear unit: the first half of a row, times the sigmoid of its second half."""


@dataclass(frozen=True, eq=False)
class RelativePositions:
    """What a key's distance adds to its score: the query times `keys` [head, distance, head width], plus the `bias`.

    Distances run from the farthest earlier row to the farthest later one.
    """

    keys: np.ndarray
    bias: np.ndarray

    @property
    def most_rows(self) -> int:
        return (int(self.bias.shape[1]) + 1) // 2


@dataclass(frozen=True, eq=False)
class Attention:
    """Attention to the rows of this call and those in the cache. If `causal`, a row sees no later one.

    Scores are not divided by the root of a head's width: that factor is in `query`.
    """

    query: Dense
    key: Dense
    value: Dense
    output: Dense
    heads: int
    causal: bool = False
    relative: RelativePositions | None = None


@dataclass(frozen=True, eq=False)
class CrossAttention:
    """Cross-attention to the state's context, whose keys and values another network has made."""

    query: Dense
    output: Dense
    heads: int


@dataclass(frozen=True, eq=False)
class Positions:
    """Adds a row of the table to each row, beginning at the state's position."""

    table: np.ndarray


@dataclass(frozen=True, eq=False)
class Regroup:
    """Cuts the same values into rows of another width. Before a dense layer, that makes a convolution."""

    width: int


@dataclass(frozen=True, eq=False)
class AveragePairs:
    """Averages each two rows, so the layers after it have half the work. A call must bring an even number of rows."""


@dataclass(frozen=True, eq=False)
class Residual:
    """Adds the result of its layers to their input."""

    layers: tuple["Layer", ...]


Layer = (
    Dense | Lstm | Norm | Convolution | Glu | Attention | CrossAttention | Positions | Regroup | AveragePairs | Residual
)


def flattened(layers: Sequence[Layer]) -> Iterator[Layer]:
    """The layers in the order in which they run, with each residual block opened."""
    for layer in layers:
        if isinstance(layer, Residual):
            yield from flattened(layer.layers)
        else:
            yield layer


def matrices(layer: Layer) -> list[Matrix]:
    match layer:
        case Dense():
            return [layer.matrix]
        case Lstm():
            return [layer.matrix, layer.recurrent]
        case Attention():
            return [layer.query.matrix, layer.key.matrix, layer.value.matrix, layer.output.matrix]
        case CrossAttention():
            return [layer.query.matrix, layer.output.matrix]
        case Residual():
            return [matrix for each in layer.layers for matrix in matrices(each)]
    return []


def is_conformers(layer: Layer) -> bool:
    """Whether it has a part that only a Conformer has."""
    return (
        isinstance(layer, Convolution | Glu)
        or (isinstance(layer, Dense) and layer.silu)
        or (isinstance(layer, Attention) and layer.relative is not None)
        or any(isinstance(matrix, FourBitMatrix) for matrix in matrices(layer))
    )
