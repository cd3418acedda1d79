"""The layers in plain float NumPy: what every delegate is checked against."""

from collections.abc import Sequence

import numpy as np

from edgestt.delegates.base import Output
from edgestt.network.layers import GATES, Dense, Layer, lstm_states


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * x))


def run_reference(layers: Sequence[Layer], features: np.ndarray, state: np.ndarray) -> Output:
    x, state = features, state.copy()
    states = iter(lstm_states(layers, state))
    for layer in layers:
        sums = x @ layer.matrix.floats().T + layer.bias
        if isinstance(layer, Dense):
            x = sums if layer.cap is None else np.clip(sums, 0, layer.cap)
            continue
        (cells, output), recurrent = next(states), layer.recurrent.floats()
        outputs = []
        for row in sums:
            input_gate, candidate, forget_gate, output_gate = np.split(row + recurrent @ output, GATES)
            cells[:] = cells * _sigmoid(forget_gate) + _sigmoid(input_gate) * np.tanh(candidate)
            output[:] = _sigmoid(output_gate) * np.tanh(cells)
            outputs.append(output.copy())
        x = np.array(outputs) + (x if layer.residual else 0)
    return Output(x, state)
