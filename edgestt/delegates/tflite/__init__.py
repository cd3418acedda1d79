"""The `tflite` delegate: graphs rebuilt so that only the recurrence runs step by step."""

from collections.abc import Callable

import numpy as np

from edgestt.delegates.base import DelegateOptions, Output
from edgestt.delegates.packing import fits_four_bits
from edgestt.errors import ModelError
from edgestt.families import coqui
from edgestt.families.model import Model
from edgestt.network.layers import GATES, Dense, Layer, Lstm, lstm_states, zero_state
from edgestt.system import host
from edgestt.system.sealed import derived
from edgestt.tflite.graph import INT4, Graph, Op, Tensor
from edgestt.tflite.interpreter import Interpreter, runtime
from edgestt.tflite.writer import serialise

# Each graph has a thread pool of its own, which spins for a while after its work. Small ones go without.
_WEIGHTS_WORTH_THREADS = 1 << 21


def _device() -> str:
    return f"CPU ({host.processor()}, {runtime().kernels})"


def _input_graph(layer: Layer) -> Graph:
    """A dense layer, or the half of an LSTM that does not depend on its state, for any number of steps."""
    graph = Graph()
    x = graph.linear(graph.input("x", (-1, layer.matrix.inputs)), layer.matrix.weights, layer.matrix.scales, layer.bias)
    if isinstance(layer, Dense) and layer.cap is not None:
        x = graph.apply(Op.MINIMUM, graph.apply(Op.RELU, x), graph.floats(layer.cap))
    graph.outputs = [x]
    return graph


def _step_graph(layer: Lstm, four_bits: bool) -> Graph:
    graph, matrix = Graph(), layer.recurrent
    sums = graph.input("sums", (1, matrix.outputs))
    cells, output = graph.input("cells", (1, layer.width)), graph.input("output", (1, layer.width))
    if four_bits:
        halves = np.clip(matrix.weights, -8, 7).reshape(-1, 2).view(np.uint8)
        packed = (halves[:, 0] & 15) | (halves[:, 1] << 4)
        product = graph.product(output, graph.add(Tensor("weights", matrix.weights.shape, INT4, packed, matrix.scales)))
    else:
        product = graph.linear(output, matrix.weights, matrix.scales, np.zeros(matrix.outputs))
    input_gate, candidate, forget_gate, output_gate = graph.split(graph.apply(Op.ADD, sums, product), GATES)
    added = graph.apply(Op.MUL, graph.apply(Op.LOGISTIC, input_gate), graph.apply(Op.TANH, candidate))
    cells = graph.apply(Op.ADD, graph.apply(Op.MUL, graph.apply(Op.LOGISTIC, forget_gate), cells), added)
    graph.outputs = [cells, graph.apply(Op.MUL, graph.apply(Op.LOGISTIC, output_gate), graph.apply(Op.TANH, cells))]
    return graph


class _Outliers:
    """Adds what four bits cut off a few weights."""

    def __init__(self, layer: Lstm) -> None:
        weights = layer.recurrent.weights
        rows, self._columns = np.nonzero((weights > 7) | (weights < -8))
        cut = weights[rows, self._columns]
        self._excess = (cut - np.clip(cut, -8, 7)) * layer.recurrent.scales[rows]
        self._rows, self._starts = np.unique(rows, return_index=True)

    def add(self, sums: np.ndarray, output: np.ndarray) -> None:
        if len(self._rows):
            sums[self._rows] += np.add.reduceat(output[self._columns] * self._excess, self._starts)


class TfliteDelegate:
    name = "tflite"

    def __init__(self, model: Model, threads: int) -> None:
        self.device = _device()
        self._model = model
        self._threads = threads
        self._inputs = [self._start_input(index, layer) for index, layer in enumerate(model.layers)]
        self._steps = {
            index: self._start_step(index, layer) for index, layer in enumerate(model.layers) if isinstance(layer, Lstm)
        }

    def _start(self, kind: str, weights: np.ndarray, build: Callable[[], Graph]) -> Interpreter:
        path = derived(self._model.source, f"{kind}.1.tflite", lambda: [serialise(build())])
        return Interpreter(path, self._threads if weights.size >= _WEIGHTS_WORTH_THREADS else 1)

    def _start_input(self, index: int, layer: Layer) -> Interpreter:
        return self._start(f"input{index}", layer.matrix.weights, lambda: _input_graph(layer))

    def _start_step(self, index: int, layer: Lstm) -> tuple[Interpreter, _Outliers | None]:
        """Four bits pay only in XNNPACK, and only here, where each weight is read for one multiplication."""
        weights = layer.recurrent.weights
        four_bits = runtime().has_xnnpack_products and layer.width % 2 == 0 and fits_four_bits(weights)
        step = self._start(f"step{index}-int{4 if four_bits else 8}", weights, lambda: _step_graph(layer, four_bits))
        return step, _Outliers(layer) if four_bits else None

    def interpreters(self) -> list[Interpreter]:
        return [*self._inputs, *(step for step, _ in self._steps.values())]

    def initial_state(self) -> np.ndarray:
        return zero_state(self._model.layers)

    def run(self, features: np.ndarray, state: np.ndarray) -> Output:
        x, state = features, state.copy()
        states = iter(lstm_states(self._model.layers, state))
        for index, layer in enumerate(self._model.layers):
            (sums,) = self._inputs[index]({"x": x})
            if isinstance(layer, Lstm):
                outputs = self._recur(*self._steps[index], sums, next(states))
                x = x + outputs if layer.residual else outputs
            else:
                x = sums
        return Output(x, state)

    @staticmethod
    def _recur(step: Interpreter, outliers: _Outliers | None, sums: np.ndarray, state: np.ndarray) -> np.ndarray:
        cells, output = state[:1], state[1:]
        outputs = []
        for row in sums:
            if outliers:
                outliers.add(row, output[0])
            cells, output = step({"sums": row[None], "cells": cells, "output": output})
            outputs.append(output)
        state[:1], state[1:] = cells, output
        return np.concatenate(outputs)


class StockGraph:
    """A DeepSpeech or Coqui file, run as it is."""

    name = "tflite"

    def __init__(self, model: Model, threads: int) -> None:
        self.device = _device()
        self.interpreter = Interpreter(model.source, threads)
        self._shapes = self.interpreter.input_shapes
        self._labels = len(model.alphabet.labels) + 1

    def initial_state(self) -> np.ndarray:
        return np.zeros(sum(self._shapes[name][1] for name in coqui.STATES), np.float32)

    def run(self, features: np.ndarray, state: np.ndarray) -> Output:
        """Only a stream's last chunk is not a whole number of the graph's steps."""
        shape = self._shapes[coqui.FEATURES]
        states = np.split(state[None], [self._shapes[coqui.STATES[0]][1]], axis=1)
        parts = []
        for part in np.pad(features, ((0, -len(features) % shape[1]), (0, 0))).reshape(-1, *shape):
            inputs = {coqui.FEATURES: part, **dict(zip(coqui.STATES, states, strict=True))}
            probabilities, *states = self.interpreter(inputs, coqui.RESULTS)
            if probabilities.size != shape[1] * self._labels:
                raise ModelError(f"its output has the shape {probabilities.shape}, but it has {self._labels} labels")
            parts.append(probabilities.reshape(shape[1], self._labels))
        scores = np.log(np.maximum(np.concatenate(parts)[: len(features)], np.float32(1e-30)))
        return Output(scores, np.concatenate(states, axis=1)[0])


def start(model: Model, options: DelegateOptions) -> TfliteDelegate | StockGraph:
    return (TfliteDelegate if model.layers else StockGraph)(model, options.threads)
