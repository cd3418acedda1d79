"""The kinds of layer. Each turns rows of floats into rows of floats; network/reference.py says exactly how."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from edgestt.errors import ModelError

GATES = 4  # An LSTM's rows, in this order: input gate, candidate, forget gate, output gate.
NORM_EPSILON = 1e-5


@dataclass(frozen=True, eq=False)
class Matrix:
    """int8 weights [outputs, inputs], and the scale of each output."""

    weights: np.ndarray
    scales: np.ndarray

    @classmethod
    def quantise(cls, weights: np.ndarray) -> "Matrix":
        peaks = np.abs(weights).max(axis=1)
        if not np.isfinite(peaks).all():
            raise ModelError("some of its weights are infinite or not numbers; copy or export it again")
        scales = (np.where(peaks > 0, peaks, 1) / 127).astype(np.float32)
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
class Dense:
    """A matrix product and a bias, then clipping to 0..`cap`, or a GELU, or nothing.

    `wide_range` says that its inputs differ so much in size that eight bits hold them badly.
    """

    matrix: Matrix
    bias: np.ndarray
    cap: float | None = None
    gelu: bool = False
    wide_range: bool = False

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


Layer = Dense | Lstm | Norm | Attention | CrossAttention | Positions | Regroup | AveragePairs | Residual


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
