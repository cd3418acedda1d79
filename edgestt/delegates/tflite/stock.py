"""A graph that came in a model's own file, run as it is."""

import numpy as np

from edgestt.delegates.tflite.loading import device
from edgestt.errors import ModelError
from edgestt.network.network import StockGraph
from edgestt.network.state import Output, State
from edgestt.tflite.interpreter import Interpreter

_LEAST_PROBABILITY = np.float32(1e-30)


class StockProgram:
    delegate = "tflite"

    def __init__(self, graph: StockGraph, threads: int) -> None:
        self.device = device(xnnpack=False)
        # XNNPACK would copy the LSTM's weights for each of the graph's steps, which takes over 500 MB.
        self.interpreter = Interpreter(graph.source, threads, xnnpack=False)
        self._graph = graph

    def run(self, inputs: np.ndarray, state: State) -> Output:
        """Only a stream's last chunk is not a whole number of the graph's steps."""
        graph = self._graph
        ends = np.cumsum(list(graph.state_widths.values()))
        states = np.split(state.recurrent[None], ends[:-1], axis=1)
        filled = np.pad(inputs, ((0, -len(inputs) % graph.steps), (0, 0)))
        parts = []
        for part in filled.reshape(-1, *self.interpreter.input_shapes[graph.input_name]):
            given = {graph.input_name: part, **dict(zip(graph.state_widths, states, strict=True))}
            probabilities, *states = self.interpreter(given, graph.result_names)
            if probabilities.size != graph.steps * graph.outputs:
                raise ModelError(f"its output has the shape {probabilities.shape}, but it has {graph.outputs} labels")
            parts.append(probabilities.reshape(graph.steps, graph.outputs))
        scores = np.log(np.maximum(np.concatenate(parts)[: len(inputs)], _LEAST_PROBABILITY))
        return Output(scores, State(np.concatenate(states, axis=1)[0]))
