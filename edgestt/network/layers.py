"""The acoustic network as data. Delegates run a list of these layers, then a softmax."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edgestt.errors import ModelError

GATES = 4  # An LSTM's rows, in this order: input gate, candidate, forget gate, output gate.
MOST_LAYERS = 32
WIDEST_LAYER = 8192


@dataclass(frozen=True)
class Matrix:
    """int8 weights [outputs, inputs], and the scale of each output."""

    weights: np.ndarray
    scales: np.ndarray

    @classmethod
    def quantise(cls, weights: np.ndarray) -> "Matrix":
        peaks = np.abs(weights).max(axis=1)
        scales = (np.where(peaks > 0, peaks, 1) / 127).astype(np.float32)
        return cls(np.round(weights / scales[:, None]).astype(np.int8), scales)

    @property
    def outputs(self) -> int:
        return int(self.weights.shape[0])

    @property
    def inputs(self) -> int:
        return int(self.weights.shape[1])

    def floats(self) -> np.ndarray:
        return np.asarray(self.weights * self.scales[:, None], np.float32)


@dataclass(frozen=True)
class Dense:
    """With a `cap`, the outputs are clipped to 0..cap; without one they are left as they are."""

    matrix: Matrix
    bias: np.ndarray
    cap: float | None

    @property
    def width(self) -> int:
        return self.matrix.outputs


@dataclass(frozen=True)
class Lstm:
    """`matrix` reads the input and `recurrent` the last output. A residual layer adds its input to its output."""

    matrix: Matrix
    recurrent: Matrix
    bias: np.ndarray
    residual: bool

    @property
    def width(self) -> int:
        return self.recurrent.inputs


Layer = Dense | Lstm


def matrices(layer: Layer) -> list[Matrix]:
    return [layer.matrix, layer.recurrent] if isinstance(layer, Lstm) else [layer.matrix]


def zero_state(layers: Sequence[Layer]) -> np.ndarray:
    """A stream's state as every delegate exchanges it: for each LSTM in turn, its cells and then its outputs."""
    return np.zeros(sum(2 * layer.width for layer in layers if isinstance(layer, Lstm)), np.float32)


def lstm_states(layers: Sequence[Layer], state: np.ndarray) -> list[np.ndarray]:
    """Each LSTM's part of a state, as a view [2, width]."""
    ends = np.cumsum([2 * layer.width for layer in layers if isinstance(layer, Lstm)], dtype=int)
    return [part.reshape(2, -1) for part in np.split(state, ends)[:-1]]


def check_layers(layers: Sequence[Layer], inputs: int, outputs: int) -> None:
    """Refuse any list that would lead a kernel out of bounds."""
    if not 0 < len(layers) <= MOST_LAYERS:
        raise ModelError(f"it has {len(layers)} layers; 1 to {MOST_LAYERS} are supported")
    for number, layer in enumerate(layers, 1):
        if any(each.weights.ndim != 2 or each.weights.dtype != np.int8 for each in matrices(layer)):
            raise ModelError(f"layer {number}: its weights are not an int8 matrix")
        if min(layer.width, inputs) < 1 or max(layer.width, inputs) > WIDEST_LAYER:
            raise ModelError(f"layer {number} is {layer.width} by {inputs}; 1 to {WIDEST_LAYER} are supported")
        rows = GATES * layer.width if isinstance(layer, Lstm) else layer.width
        vectors = [layer.bias, *(each.scales for each in matrices(layer))]
        fits = layer.matrix.inputs == inputs and all(each.outputs == rows for each in matrices(layer))
        fits &= all(each.shape == (rows,) and each.dtype == np.float32 for each in vectors)
        if not fits or (isinstance(layer, Lstm) and layer.residual and inputs != layer.width):
            raise ModelError(f"layer {number}: its sizes do not fit its {inputs} inputs and {rows} rows")
        if not all(np.isfinite(each).all() for each in vectors) or any(each.min() <= 0 for each in vectors[1:]):
            raise ModelError(f"layer {number}: its bias or scales are damaged")
        if isinstance(layer, Dense) and layer.cap is not None and not 0 < layer.cap < np.inf:
            raise ModelError(f"layer {number}: its cap is {layer.cap}, not a positive number")
        inputs = layer.width
    if inputs != outputs:
        raise ModelError(f"its last layer has {inputs} outputs, but its alphabet needs {outputs}")
