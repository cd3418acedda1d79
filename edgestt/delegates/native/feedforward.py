"""A network without an LSTM, as one call of core/steps.c. Keys and values are read where they lie."""

import ctypes
from ctypes import c_uint32, c_void_p

import numpy as np

from edgestt import core
from edgestt.delegates.base import check_rows, position_rows
from edgestt.delegates.native.processor import Pool, device
from edgestt.delegates.native.steps import INPUT, POSITIONS, TILE, Steps
from edgestt.errors import DelegateError
from edgestt.network.layers import Attention
from edgestt.network.network import Network
from edgestt.network.state import Output, State

_FLOAT_BYTES = 4
_MOST_KEYS = 4096  # Their scores lie on a thread's stack.


class _Memory(ctypes.Structure):
    _fields_ = [
        *((name, c_void_p) for name in ("keys", "values", "log_weights")),
        *((name, c_uint32) for name in ("rows", "head_stride")),
    ]


class FeedForwardProgram:
    delegate = "native"

    def __init__(self, network: Network, threads: int, worker: str) -> None:
        self.device = device(worker)
        self._network = network
        self._steps = Steps(network, worker)
        self._pool = Pool(threads)
        self._worker = core.function(f"worker_{worker}", None)
        self._starts = np.cumsum([0, *self._steps.sizes]).tolist()

    def run(self, inputs: np.ndarray, state: State) -> Output:
        steps, rows = self._steps, len(inputs)
        check_rows(inputs, self._network)
        inputs = np.ascontiguousarray(inputs, np.float32)
        positions = np.ascontiguousarray(position_rows(self._network, state, rows))
        floats = np.empty(rows * self._starts[-1], np.float32)
        registers = [floats.ctypes.data + _FLOAT_BYTES * rows * start for start in self._starts[:-1]]
        registers[INPUT], registers[POSITIONS] = inputs.ctypes.data, positions.ctypes.data
        keys_values = self._room_for_keys_values(rows, is_kept=state.keeps_new_rows)
        for (for_keys, for_values), both in zip(steps.keys_values, keys_values, strict=True):
            registers[for_keys], registers[for_values] = both.ctypes.data, both.ctypes.data + both.nbytes // 2
        cache_weights = np.full(state.cached_rows, state.cache_log_weight, np.float32)
        memories = self._memories(state, keys_values, cache_weights)
        quantised = np.empty((rows + TILE) * steps.most_quantised_bytes, np.int8)
        ranges = np.empty((rows * steps.most_quantised_rows, 2), np.float32)

        run = core.function("steps_run", None, c_void_p, c_uint32, c_uint32, *[c_void_p] * 6)
        run(
            steps.in_c,
            len(steps.in_c),
            rows,
            (c_void_p * len(registers))(*registers),
            (_Memory * len(memories))(*memories),
            quantised.ctypes.data,
            ranges.ctypes.data,
            self._worker,
            self._pool.address,
        )
        output = inputs if steps.output == INPUT else floats[rows * self._starts[steps.output] :]
        values = output.reshape(-1)[: rows * steps.output_size].reshape(-1, self._network.outputs)
        is_most = 2 * values.size > floats.size  # Else a view would keep all the rest alive.
        return Output(values if is_most else values.copy(), state.advanced(rows, keys_values))

    def _room_for_keys_values(self, rows: int, is_kept: bool) -> list[np.ndarray]:
        """Unless they are kept, attentions of one shape share it."""
        shapes = [(2, each.heads, rows // each.stride, each.head_width) for each in self._steps.key_shapes]
        shared = {} if is_kept else {shape: np.empty(shape, np.float32) for shape in set(shapes)}
        return [np.empty(shape, np.float32) if is_kept else shared[shape] for shape in shapes]

    def _memories(self, state: State, keys_values: list[np.ndarray], cache_weights: np.ndarray) -> list[_Memory]:
        """Two for each attention: what it has cached or its context, and then its own rows."""
        own, cached = iter(keys_values), iter(state.kv_cache or ())
        contexts = iter(state.context.keys_values if state.context else ())
        memories = []
        for layer in self._steps.attentions:
            shape = (layer.heads, layer.query.width // layer.heads)
            if isinstance(layer, Attention):
                earlier = next(cached, None)
                memories += [_Memory() if earlier is None else _memory(earlier[0], earlier[1], shape, cache_weights)]
                both = next(own)
                memories += [_memory(both[0], both[1], shape)]
            else:
                assert state.context
                memories += [_memory(*next(contexts), shape, state.context.log_weights), _Memory()]
        return memories


def _memory(keys: np.ndarray, values: np.ndarray, shape: tuple[int, int], weights: np.ndarray | None = None) -> _Memory:
    """Within a head the rows must follow each other."""
    heads, rows, width = keys.shape
    if not rows:
        return _Memory()
    fits = (heads, width) == shape and values.shape == keys.shape and rows <= _MOST_KEYS
    is_laid_out = keys.strides == values.strides and keys.strides[2] == _FLOAT_BYTES and keys[0].flags.c_contiguous
    if not (fits and is_laid_out and (weights is None or weights.nbytes >= _FLOAT_BYTES * rows)):
        raise DelegateError(f"keys and values of the shape {keys.shape} do not fit the network")
    return _Memory(
        keys=keys.ctypes.data,
        values=values.ctypes.data,
        log_weights=None if weights is None else weights.ctypes.data,
        rows=rows,
        head_stride=keys.strides[0] // _FLOAT_BYTES,
    )
