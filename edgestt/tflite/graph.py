"""A TFLite graph as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from edgestt.tflite.schema import FLOAT32, TYPE_CODES, Op, Option


@dataclass
class Tensor:
    """A constant if it has `data`. A dimension of -n is set when the graph runs, and is n until then."""

    name: str
    shape: tuple[int, ...]
    type: int = FLOAT32
    data: np.ndarray | None = None
    scales: np.ndarray | None = None


@dataclass
class Operator:
    """`options` maps a field's slot in the operator's options table to its value."""

    code: int
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    options: dict[int, bool | int | float] = field(default_factory=dict)
    custom: bytes = b""


@dataclass
class Graph:
    """Tensors are referred to by their index. Operators stand in the order in which they run."""

    tensors: list[Tensor] = field(default_factory=list)
    operators: list[Operator] = field(default_factory=list)
    inputs: list[int] = field(default_factory=list)
    outputs: list[int] = field(default_factory=list)

    def add(self, tensor: Tensor) -> int:
        self.tensors.append(tensor)
        return len(self.tensors) - 1

    def input(self, name: str, shape: tuple[int, ...]) -> int:
        self.inputs.append(self.add(Tensor(name, shape)))
        return self.inputs[-1]

    def output(self, name: str, x: int) -> None:
        self.tensors[x].name = name
        self.outputs.append(x)

    def constant(self, data: np.ndarray, scales: np.ndarray | None = None) -> int:
        return self.add(Tensor(f"c{len(self.tensors)}", data.shape, TYPE_CODES[data.dtype], data, scales))

    def floats(self, values: np.ndarray | float) -> int:
        return self.constant(np.atleast_1d(np.asarray(values, np.float32)))

    def ints(self, values: Sequence[int] | np.ndarray | int) -> int:
        return self.constant(np.array(values, np.int32))

    def apply(
        self,
        code: Op,
        *inputs: int,
        shape: tuple[int, ...] | None = None,
        options: dict[int, bool | int | float] | None = None,
    ) -> int:
        """Append an operator with one output, by default shaped like its first input."""
        output = self.add(Tensor(f"t{len(self.tensors)}", shape or self.tensors[inputs[0]].shape))
        self.operators.append(Operator(code, inputs, (output,), options or {}))
        return output

    def reshape(self, x: int, shape: tuple[int, ...]) -> int:
        return self.apply(Op.RESHAPE, x, self.ints(shape), shape=shape)

    def transpose(self, x: int, order: tuple[int, ...]) -> int:
        shape = tuple(self.tensors[x].shape[axis] for axis in order)
        return self.apply(Op.TRANSPOSE, x, self.ints(order), shape=shape)

    def split(self, x: int, parts: int, axis: int = 1) -> tuple[int, ...]:
        """Cut a tensor into equal parts."""
        shape = list(self.tensors[x].shape)
        shape[axis] //= parts
        outputs = tuple(self.add(Tensor(f"t{len(self.tensors)}", tuple(shape))) for _ in range(parts))
        self.operators.append(Operator(Op.SPLIT, (self.ints(axis), x), outputs, {Option.PARTS: parts}))
        return outputs

    def product(self, x: int, weights: int, bias: int = -1) -> int:
        """Multiply rows by a matrix; integer weights make the interpreter quantise each row."""
        shape = (self.tensors[x].shape[0], self.tensors[weights].shape[0])
        return self.apply(Op.FULLY_CONNECTED, x, weights, bias, shape=shape, options={Option.ASYMMETRIC_INPUTS: True})

    def linear(self, x: int, weights: np.ndarray, scales: np.ndarray, bias: np.ndarray) -> int:
        """Append `x @ (weights * scales).T + bias` for int8 weights with one scale per output.

        tflite-runtime 2.14 ignores per-row scales in a matrix product, so they are a separate step.
        """
        if (scales == scales[0]).all():
            return self.product(x, self.constant(weights, scales[:1]), self.floats(bias))
        matrix = self.constant(weights, np.ones(1, np.float32))
        return self.apply(Op.MUL, self.product(x, matrix, self.floats(bias / scales)), self.floats(scales))
