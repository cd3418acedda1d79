"""A network without an LSTM, as one call of core/steps.c. Keys and values are read where they lie."""

import contextlib
import ctypes
import weakref
from collections.abc import Callable, Iterator
from ctypes import c_uint32, c_void_p
from dataclasses import dataclass, replace

import numpy as np

from edgestt import core
from edgestt.delegates.base import DelegateOptions, check_rows, position_rows
from edgestt.delegates.native.processor import device, shared_pool
from edgestt.delegates.native.steps import INPUT, TILE, AttentionShape, Steps
from edgestt.errors import DelegateError
from edgestt.network.network import Network
from edgestt.network.state import Context, Output, State
from edgestt.system.memory import aligned_empty

_FLOAT_BYTES = 4
_RANGE_FIELDS = 3
_MOST_KEYS = 4096  # Their scores lie on a thread's stack.


class _Memory(ctypes.Structure):
    _fields_ = [
        *((name, c_void_p) for name in ("keys", "values", "log_weights", "joined", "tail")),
        *((name, c_uint32) for name in ("rows", "head_stride")),
    ]


class _Job(ctypes.Structure):
    _fields_ = [
        *((name, c_void_p) for name in ("steps", "starts", "input", "positions", "floats", "memories")),
        *((name, c_void_p) for name in ("quantised", "ranges", "worker")),
        *((name, c_uint32) for name in ("step_count", "rows")),
    ]


@dataclass
class _Call:
    """A job, the arrays that it points into, and what the state will be when it is done."""

    job: _Job
    inputs: np.ndarray
    floats: np.ndarray
    others: tuple[object, ...]
    state_after: State


_compiled: weakref.WeakKeyDictionary[Network, dict[str, Steps]] = weakref.WeakKeyDictionary()


def _steps_of(network: Network, worker: str) -> Steps:
    """Programs of one network share them, as the live windows and the second encoding do."""
    by_worker = _compiled.setdefault(network, {})
    if worker not in by_worker:
        by_worker[worker] = Steps(network, worker)
    return by_worker[worker]


class FeedForwardProgram:
    delegate = "native"

    def __init__(self, network: Network, options: DelegateOptions, worker: str) -> None:
        self.device = device(worker)
        self._network = network
        self._steps = _steps_of(network, worker)
        self._pool = shared_pool(options)
        self._worker = ctypes.cast(core.function(f"worker_{worker}", None), c_void_p)
        self._starts = np.cumsum([0, *self._steps.sizes], dtype=np.uint32)
        self._context_memories: weakref.WeakKeyDictionary[Context, list[_Memory]] = weakref.WeakKeyDictionary()

    def run(self, inputs: np.ndarray, state: State) -> Output:
        call = self._prepare(inputs, state)
        core.function("steps_run", None, c_void_p, c_void_p)(ctypes.addressof(call.job), self._pool.address)
        return self._output(call)

    @contextlib.contextmanager
    def running(self, inputs: np.ndarray, state: State) -> Iterator[Callable[[], Output]]:
        call = self._prepare(inputs, state)
        run = core.function("steps_begin", c_void_p, c_void_p, c_void_p)(ctypes.addressof(call.job), self._pool.address)
        if not run:
            raise MemoryError

        def output() -> Output:
            core.function("steps_join", None, c_void_p, c_void_p)(run, self._pool.address)
            return self._output(call)

        try:
            yield output
        finally:
            core.function("steps_end", None, c_void_p, c_void_p)(run, self._pool.address)

    def _prepare(self, inputs: np.ndarray, state: State) -> _Call:
        steps, rows = self._steps, len(inputs)
        check_rows(inputs, self._network)
        inputs = np.ascontiguousarray(inputs, np.float32)
        positions = np.ascontiguousarray(position_rows(self._network, state, rows))
        floats = aligned_empty((rows * int(self._starts[-1]),), np.float32)
        quantised = aligned_empty(((rows + TILE) * steps.most_quantised_bytes,), np.int8)
        ranges = np.empty((rows * steps.most_quantised_rows, _RANGE_FIELDS), np.float32)
        cache_weights = np.full(state.cached_rows, state.cache_log_weight, np.float32)
        memories, grown_cache = self._memories(state, rows, cache_weights)
        job = _Job(
            steps=ctypes.addressof(steps.in_c),
            starts=core.address(self._starts),
            input=core.address(inputs),
            positions=core.address(positions),
            floats=core.address(floats),
            memories=ctypes.addressof(memories),
            quantised=core.address(quantised),
            ranges=core.address(ranges),
            worker=self._worker,
            step_count=len(steps.in_c),
            rows=rows,
        )
        kv_cache = tuple(grown_cache) if state.keeps_new_rows else state.kv_cache
        after = replace(state, kv_cache=kv_cache, position=state.position + rows)
        others = (state, positions, quantised, ranges, cache_weights, memories)
        return _Call(job, inputs, floats, others, state_after=after)

    def _output(self, call: _Call) -> Output:
        steps, rows = self._steps, len(call.inputs)
        output = call.inputs if steps.output == INPUT else call.floats[rows * int(self._starts[steps.output]) :]
        values = output.reshape(-1)[: rows * steps.output_size].reshape(-1, self._network.outputs)
        is_most = 2 * values.size > call.floats.size  # Else a view would keep all the rest alive.
        return Output(values if is_most else values.copy(), call.state_after)

    def _memories(
        self, state: State, rows: int, cache_weights: np.ndarray
    ) -> tuple[ctypes.Array[_Memory], list[np.ndarray]]:
        """What each attention has cached, or its context. Also room for the cache with the new rows, if it grows."""
        cached, contexts = iter(state.kv_cache or ()), iter(self._of_context(state.context))
        memories, grown_cache = [], []
        for shape in self._steps.attentions:
            if not shape.is_self:
                memories.append(next(contexts))
                continue
            earlier = next(cached, None)
            memory = _Memory() if earlier is None else _memory(earlier[0], earlier[1], shape, cache_weights)
            if state.keeps_new_rows:
                all_rows = memory.rows + rows // shape.stride
                grown_cache.append(np.empty((2, shape.heads, all_rows, shape.head_width), np.float32))
                memory.joined = core.address(grown_cache[-1])
            memories.append(memory)
        return (_Memory * len(memories))(*memories), grown_cache

    def _of_context(self, context: Context | None) -> list[_Memory]:
        """A decoder makes many calls with one context. A network of its lower layers reads only their part."""
        if context is None:
            return []
        if context not in self._context_memories:
            shapes = [shape for shape in self._steps.attentions if not shape.is_self]
            memories = [
                _memory(keys, values, shape, context.log_weights)
                for (keys, values), shape in zip(context.keys_values, shapes, strict=False)
            ]
            for memory, tail in zip(memories, self._of_context(context.tail), strict=False):
                memory.tail = ctypes.addressof(tail)
            self._context_memories[context] = memories
        return self._context_memories[context]


def _memory(keys: np.ndarray, values: np.ndarray, shape: AttentionShape, log_weights: np.ndarray) -> _Memory:
    """Within a head the rows must follow each other."""
    heads, rows, width = keys.shape
    if not rows:
        return _Memory()
    fits = (heads, width) == (shape.heads, shape.head_width) and values.shape == keys.shape and rows <= _MOST_KEYS
    is_laid_out = keys.strides == values.strides and keys.strides[2] == _FLOAT_BYTES and keys[0].flags.c_contiguous
    if not (fits and is_laid_out and log_weights.nbytes >= _FLOAT_BYTES * rows):
        raise DelegateError(f"keys and values of the shape {keys.shape} do not fit the network")
    return _Memory(
        keys=core.address(keys),
        values=core.address(values),
        log_weights=core.address(log_weights),
        rows=rows,
        head_stride=keys.strides[0] // _FLOAT_BYTES,
    )
