"""A network with LSTMs runs as several graphs, so that only the recurrence goes step by step."""

from dataclasses import replace

import numpy as np

from edgestt.delegates.packing import fits_four_bits
from edgestt.delegates.tflite.compiler import layers_graph
from edgestt.delegates.tflite.loading import device, load_graph
from edgestt.network.layers import GATES, Dense, Layer, Lstm, matrices
from edgestt.network.network import Network
from edgestt.network.state import Output, State
from edgestt.tflite.graph import Graph, Tensor
from edgestt.tflite.interpreter import Interpreter, runtime
from edgestt.tflite.schema import INT4, Op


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


class _Recurrence:
    """The half of an LSTM that depends on its state.

    Four bits pay only in XNNPACK, and only here, where each weight is read for one multiplication.
    """

    def __init__(self, network: Network, index: int, layer: Lstm, threads: int) -> None:
        weights = layer.recurrent.weights
        four_bits = runtime().has_xnnpack_products and layer.width % 2 == 0 and fits_four_bits(weights)
        part = f"step{index}-int{4 if four_bits else 8}"
        self.step = load_graph(network, part, lambda: _step_graph(layer, four_bits), weights.size, threads)
        self._outliers = _Outliers(layer) if four_bits else None

    def run(self, sums: np.ndarray, state: np.ndarray) -> np.ndarray:
        """`state` is updated in place."""
        cells, output = state[:1], state[1:]
        outputs = []
        for row in sums:
            if self._outliers:
                self._outliers.add(row, output[0])
            cells, output = self.step({"sums": row[None], "cells": cells, "output": output})
            outputs.append(output)
        state[:1], state[1:] = cells, output
        return np.concatenate(outputs)


def _batched_half(network: Network, index: int, layer: Layer, inputs: int, threads: int) -> Interpreter:
    """All of a layer that can run on a whole chunk at once."""
    batched = Dense(layer.matrix, layer.bias) if isinstance(layer, Lstm) else layer
    weight_count = sum(matrix.weights.size for matrix in matrices(batched))
    return load_graph(network, f"input{index}", lambda: layers_graph([batched], inputs), weight_count, threads)


class RecurrentProgram:
    delegate = "tflite"

    def __init__(self, network: Network, threads: int) -> None:
        self.device = device()
        self._network = network
        self._batched: list[Interpreter] = []
        self._recurrences: dict[int, _Recurrence] = {}
        width = network.inputs
        for index, layer in enumerate(network.layers):
            self._batched.append(_batched_half(network, index, layer, width, threads))
            if isinstance(layer, Lstm):
                self._recurrences[index] = _Recurrence(network, index, layer, threads)
            if isinstance(layer, Dense | Lstm):
                width = layer.width
        self.interpreters = [*self._batched, *(each.step for each in self._recurrences.values())]

    def run(self, inputs: np.ndarray, state: State) -> Output:
        x, recurrent = inputs, state.recurrent.copy()
        states = iter(self._network.lstm_states(recurrent))
        for index, layer in enumerate(self._network.layers):
            (sums,) = self._batched[index]({"x": x})
            if isinstance(layer, Lstm):
                outputs = self._recurrences[index].run(sums, next(states))
                x = x + outputs if layer.residual else outputs
            else:
                x = sums
        return Output(x, replace(state, recurrent=recurrent))
