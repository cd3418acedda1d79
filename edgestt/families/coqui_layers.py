"""Find the layers of a DeepSpeech or Coqui graph by following its data, backwards from the softmax."""

import numpy as np

from edgestt.network.checks import MOST_LSTM_LAYERS
from edgestt.network.layers import GATES, Dense, Layer, Lstm, Matrix
from edgestt.tflite.graph import Graph, Operator
from edgestt.tflite.schema import Op, Option

_SHAPING = {Op.RESHAPE, Op.SQUEEZE}
_SLICING = _SHAPING | {Op.STRIDED_SLICE, Op.SLICE, Op.UNPACK, Op.SPLIT}
_FUSED_RELU = 1
_LONGEST_DETOUR = 8


class UnknownLayoutError(Exception):
    """The graph may be valid, but it is not the network that we can rebuild."""


class Tracer:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._makers = {output: each for each in graph.operators for output in each.outputs if each.inputs}

    def origin(self, tensor: int, through: set[Op] = _SHAPING) -> int:
        """Step back over operators that only move values about."""
        for _ in range(_LONGEST_DETOUR):
            maker = self._makers.get(tensor)
            if maker is None or maker.code not in through:
                break
            tensor = maker.inputs[-1 if maker.code == Op.SPLIT else 0]
        return tensor

    def _maker(self, tensor: int, *codes: Op) -> Operator | None:
        maker = self._makers.get(self.origin(tensor))
        return maker if maker and maker.code in codes else None

    def _expect(self, tensor: int, *codes: Op) -> Operator:
        if maker := self._maker(tensor, *codes):
            return maker
        raise UnknownLayoutError(f"{self._graph.tensors[tensor].name} does not come from {codes[0].name}")

    def _floats(self, tensor: int) -> np.ndarray:
        data = self._graph.tensors[tensor].data
        if data is None or data.dtype != np.float32:
            raise UnknownLayoutError(f"{self._graph.tensors[tensor].name} is not a float constant")
        return np.array(data).reshape(-1)

    def _affine(self, tensor: int) -> tuple[Matrix, np.ndarray, bool, int]:
        """The matrix, the bias, whether a ReLU follows, and the input."""
        relu, adder = self._maker(tensor, Op.RELU), None
        last = self._expect(relu.inputs[0] if relu else tensor, Op.FULLY_CONNECTED, Op.ADD)
        product = last
        if last.code == Op.ADD:
            adder, product = last, self._expect(last.inputs[0], Op.FULLY_CONNECTED)
        weights = self._graph.tensors[product.inputs[1]]
        if weights.data is None or weights.scales is None or weights.data.itemsize != 1 or weights.data.ndim != 2:
            raise UnknownLayoutError("its weights are not 8-bit matrices")
        if last.options.get(Option.FUSED_ACTIVATION, 0) not in (0, _FUSED_RELU) or (
            adder and product.options.get(Option.FUSED_ACTIVATION)
        ):
            raise UnknownLayoutError("it has an activation other than ReLU")
        bias = np.zeros(len(weights.data), np.float32)
        for index in product.inputs[2:] + (adder.inputs[1:] if adder else ()):
            bias += self._floats(index) if index >= 0 else 0
        # Older converters label symmetric int8 weights as uint8.
        matrix = Matrix(weights.data.view(np.int8), np.array(np.broadcast_to(weights.scales, bias.shape)))
        return matrix, bias, bool(relu or last.options.get(Option.FUSED_ACTIVATION)), self.origin(product.inputs[0])

    def _dense_layers(self, tensor: int) -> tuple[list[Layer], int]:
        """The dense layers that lead to a tensor, and their input."""
        layers: list[Layer] = []
        while self._maker(tensor, Op.MINIMUM, Op.FULLY_CONNECTED, Op.ADD) and len(layers) < MOST_LSTM_LAYERS:
            clip = self._maker(tensor, Op.MINIMUM)
            matrix, bias, relu, tensor = self._affine(clip.inputs[0] if clip else tensor)
            if relu != bool(clip):
                raise UnknownLayoutError("it has a ReLU that is not clipped")
            layers.insert(0, Dense(matrix, bias, float(self._floats(clip.inputs[1])[0]) if clip else None))
        return layers, tensor

    def _gate(self, tensor: int, code: Op) -> tuple[int, int]:
        """Which quarter of which tensor an activation reads."""
        quarter = self.origin(self._expect(tensor, code).inputs[0])
        split = self._expect(quarter, Op.SPLIT)
        return split.outputs.index(quarter), split.inputs[-1]

    def _operands(self, tensor: int, code: Op, first: Op) -> tuple[int, int]:
        """The two inputs of a sum or product, beginning with one that `first` made."""
        left, right = self._expect(tensor, code).inputs
        return (left, right) if self._maker(left, first) else (right, left)

    def _first_step(self, output: int, cells: int) -> int:
        """Check one step's arithmetic and its order of gates, and return the gates' tensor."""
        output_gate, squashed = self._operands(output, Op.MUL, Op.LOGISTIC)
        terms = self._expect(self._expect(squashed, Op.TANH).inputs[0], Op.ADD).inputs
        added, kept = sorted((self._operands(term, Op.MUL, Op.LOGISTIC) for term in terms), key=lambda x: x[1] == cells)
        gates = [(added[0], Op.LOGISTIC), (added[1], Op.TANH), (kept[0], Op.LOGISTIC), (output_gate, Op.LOGISTIC)]
        found = [self._gate(*gate) for gate in gates]
        if kept[1] != cells or found != [(quarter, found[0][1]) for quarter in range(GATES)]:
            raise UnknownLayoutError("its LSTM's gates are not in the order i, j, f, o")
        return found[0][1]

    def layers(self, probabilities: int, features: int, cells: int, outputs: int) -> tuple[Layer, ...]:
        after, steps = self._dense_layers(self._expect(probabilities, Op.SOFTMAX).inputs[0])
        joined = self._maker(steps, Op.CONCATENATION, Op.PACK)
        matrix, bias, relu, both = self._affine(self._first_step(joined.inputs[0] if joined else steps, cells))
        step_input, recurrence = self._expect(both, Op.CONCATENATION).inputs
        before, start = self._dense_layers(self.origin(step_input, _SLICING))
        if relu or self.origin(recurrence) != outputs or start != features:
            raise UnknownLayoutError("its LSTM does not read the features and the last output")
        cut = matrix.inputs - matrix.outputs // GATES
        halves = Matrix(matrix.weights[:, :cut], matrix.scales), Matrix(matrix.weights[:, cut:], matrix.scales)
        return (*before, Lstm(*halves, bias, residual=False), *after)
