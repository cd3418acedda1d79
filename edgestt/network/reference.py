"""The layers in plain float NumPy: what every delegate is checked against."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import assert_never

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edgestt.network.layers import (
    GATES,
    NORM_EPSILON,
    Attention,
    AveragePairs,
    Convolution,
    CrossAttention,
    Dense,
    Glu,
    Layer,
    Lstm,
    Matrix,
    Norm,
    Positions,
    Regroup,
    RelativePositions,
    Residual,
)
from edgestt.network.network import Network
from edgestt.network.state import Output, State

HIDDEN = -1e9  # Added to an attention score, it hides that row.
_ROWS_AT_ONCE = 512


def softmax(scores: np.ndarray) -> np.ndarray:
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


def causal_mask(rows: int, earlier: int) -> np.ndarray:
    """What is added to scores [row, earlier + rows], so that no row sees a later one."""
    hidden = np.full((rows, earlier + rows), HIDDEN, np.float32)
    return np.triu(hidden, k=earlier + 1)


def cache_weights(state: State, cached_rows: int, rows: int) -> np.ndarray:
    """What is added to the scores of so many cached rows, and so many of the call's own."""
    return np.repeat(np.array([state.cache_log_weight, 0], np.float32), [cached_rows, rows])


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * x))


def _product(matrix: Matrix, x: np.ndarray) -> np.ndarray:
    """Only a part of a large matrix is in floats at a time."""
    parts = [x @ matrix.floats(slice(at, at + _ROWS_AT_ONCE)).T for at in range(0, matrix.outputs, _ROWS_AT_ONCE)]
    return np.concatenate(parts, axis=-1)


def _activated(layer: Dense | Convolution, y: np.ndarray) -> np.ndarray:
    if layer.silu:
        return np.asarray(y * _sigmoid(y))
    return y if layer.cap is None else np.asarray(np.clip(y, 0, layer.cap))


def _convolution(layer: Convolution, x: np.ndarray) -> np.ndarray:
    times, bands, _ = layer.weights.shape
    padded = np.pad(x.reshape(-1, layer.bands, x.shape[1]), [(times // 2,) * 2, (bands // 2,) * 2, (0, 0)])
    windows = sliding_window_view(padded, (times, bands), axis=(0, 1))[:: layer.stride, :: layer.stride]
    y = (windows * layer.weights.transpose(2, 0, 1)).sum(axis=(3, 4)) + layer.bias
    return _activated(layer, y.reshape(-1, layer.width))


def _dense(layer: Dense, x: np.ndarray) -> np.ndarray:
    y = _activated(layer, _product(layer.matrix, x) + layer.bias)
    if layer.gelu:
        y = y * _sigmoid(1.5957691 * y * (1 + 0.044715 * y * y))  # The tanh form.
    return np.asarray(y)


def _norm(layer: Norm, x: np.ndarray) -> np.ndarray:
    centred = x - x.mean(axis=1, keepdims=True)
    return np.asarray(centred / np.sqrt(x.var(axis=1, keepdims=True) + NORM_EPSILON) * layer.gain + layer.shift)


def _lstm(layer: Lstm, x: np.ndarray, state: np.ndarray) -> np.ndarray:
    """`state` is updated in place."""
    cells, output = state
    outputs = []
    for sums in _product(layer.matrix, x) + layer.bias:
        input_gate, candidate, forget_gate, output_gate = np.split(sums + _product(layer.recurrent, output), GATES)
        cells[:] = cells * _sigmoid(forget_gate) + _sigmoid(input_gate) * np.tanh(candidate)
        output[:] = _sigmoid(output_gate) * np.tanh(cells)
        outputs.append(output.copy())
    return np.asarray(x + outputs if layer.residual else outputs)


def _by_head(x: np.ndarray, heads: int) -> np.ndarray:
    """[row, width] to [head, row, head width]."""
    return x.reshape(len(x), heads, -1).swapaxes(0, 1)


def _relative_scores(relative: RelativePositions, queries: np.ndarray) -> np.ndarray:
    """[head, query, key]."""
    rows = np.arange(queries.shape[1])
    by_distance = queries @ relative.keys.swapaxes(1, 2) + relative.bias[:, None]
    return np.asarray(by_distance[:, rows[:, None], relative.most_rows - 1 + rows - rows[:, None]])


def _attend(
    layer: Attention | CrossAttention, x: np.ndarray, keys_values: Iterable[np.ndarray], added: np.ndarray | float
) -> np.ndarray:
    queries = _by_head(_dense(layer.query, x), layer.heads)
    keys, values = keys_values
    scores = queries @ keys.swapaxes(1, 2) + added
    if isinstance(layer, Attention) and layer.relative:
        scores += _relative_scores(layer.relative, queries)
    mixed = softmax(scores) @ values
    return _dense(layer.output, np.concatenate(mixed, axis=1))


class _Call:
    """One call of a network. It hands each layer its own part of the state."""

    def __init__(self, network: Network, state: State) -> None:
        self.recurrent = state.recurrent.copy()
        self.keys_values: list[np.ndarray] = []
        self._state = state
        self._lstm_states = iter(network.lstm_states(self.recurrent))
        self._kv_cache = iter(state.kv_cache or ())
        self._contexts = iter(state.context.joined.keys_values if state.context else ())

    def run(self, layers: Sequence[Layer], x: np.ndarray) -> np.ndarray:
        for layer in layers:
            match layer:
                case Dense():
                    x = _dense(layer, x)
                case Lstm():
                    x = _lstm(layer, x, next(self._lstm_states))
                case Norm():
                    x = _norm(layer, x)
                case Convolution():
                    x = _convolution(layer, x)
                case Glu():
                    values, gates = np.split(x, 2, axis=1)
                    x = values * _sigmoid(gates)
                case Attention():
                    x = self._attention(layer, x)
                case CrossAttention():
                    assert self._state.context
                    x = _attend(layer, x, next(self._contexts), self._state.context.joined.log_weights)
                case Positions():
                    x = x + layer.table[self._state.position :][: len(x)]
                case Regroup():
                    x = x.reshape(-1, layer.width)
                case AveragePairs():
                    x = (x[0::2] + x[1::2]) / 2
                case Residual():
                    x = x + self.run(layer.layers, x)
                case _:
                    assert_never(layer)
        return x

    def _attention(self, layer: Attention, x: np.ndarray) -> np.ndarray:
        visible = np.stack([_by_head(_dense(part, x), layer.heads) for part in (layer.key, layer.value)])
        if self._state.kv_cache:
            self.keys_values.append(visible)
            visible = np.concatenate([next(self._kv_cache), visible], axis=2)
        cached_rows = visible.shape[2] - len(x)
        added = cache_weights(self._state, cached_rows, len(x))
        return _attend(layer, x, visible, added + causal_mask(len(x), cached_rows) if layer.causal else added)


def run_reference(network: Network, inputs: np.ndarray, state: State) -> Output:
    call = _Call(network, state)
    values = call.run(network.layers, inputs)
    state = replace(state, recurrent=call.recurrent).advanced(len(inputs), call.keys_values)
    return Output(values, state)
