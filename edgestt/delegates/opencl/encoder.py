"""Run an encoder's window on the device. The keys and values that it leaves stay there."""

import threading
import time
import weakref
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from edgestt.delegates.base import check_rows, position_rows
from edgestt.delegates.opencl.devices import driver_errors, opencl
from edgestt.delegates.opencl.encoder_plan import Call, EncoderPlan
from edgestt.delegates.opencl.session import Session
from edgestt.errors import DelegateError
from edgestt.network.network import Network
from edgestt.network.state import Output, State


@dataclass(eq=False)
class _Span:
    """Rows of a program's memories. They are copied to the host only if something else needs their place."""

    program: "EncoderProgram"
    start: int
    stop: int
    on_host: tuple[np.ndarray, ...] | None = None


@dataclass(frozen=True, eq=False)
class DeviceState(State):
    span: _Span = field(kw_only=True)

    @property
    def cached_rows(self) -> int:
        return self.span.stop - self.span.start

    def keeping(self, start: int, stop: int) -> State:
        return self.span.program.part_of(self, start, min(stop, self.cached_rows))

    def suits(self, program: object) -> bool:
        return program is self.span.program

    def on_host(self) -> State:
        return State(kv_cache=self.span.program.read_back(self.span), position=self.position)


class EncoderProgram:
    delegate = "opencl"

    def __init__(self, session: Session, network: Network, most_rows: int) -> None:
        self.device = session.device.title
        self.session = session
        self._network = network
        with driver_errors():
            self._plan = EncoderPlan(session, network, most_rows)
        self._resident: weakref.WeakSet[_Span] = weakref.WeakSet()
        self._lock = threading.RLock()

    def run(self, inputs: np.ndarray, state: State) -> Output:
        """The kernels trust all these sizes."""
        plan, rows = self._plan, len(inputs)
        check_rows(inputs, self._network)
        position_rows(self._network, state, rows)
        wanted = rows + max(state.cached_rows, state.position if self._network.positions else 0)
        if wanted > plan.room:
            raise DelegateError(f"it has room for {plan.room} rows, and is given {wanted}")
        values = np.empty((rows * plan.output.size // plan.output.width, plan.output.width), np.float32)
        with self._lock, driver_errors():
            start, first = self._make_resident(state, rows)
            started = time.perf_counter()
            upload = self._copy(plan.input.buffer, np.ascontiguousarray(inputs, np.float32))
            call = Call(
                rows=rows,
                position=state.position,
                start=start,
                first=first,
                cache_log_weight=float(state.cache_log_weight),
            )
            events = [stage(call) for stage in plan.stages]
            read = self._copy(values, plan.output.buffer)
            self.session.wait(read, upload)
            if not np.isfinite(values).all():
                raise DelegateError("the device returned values that are not numbers")
            if isinstance(state, DeviceState) or (state.kv_cache and state.cache_grows):
                state = DeviceState(position=state.position + rows, span=self._span(start, first + rows))
            else:
                state = replace(state, position=state.position + rows)
            return Output(values, state, *self.session.times(started, events, [upload, read]))

    def part_of(self, state: DeviceState, start: int, stop: int) -> State:
        with self._lock:
            if state.span not in self._resident:
                return state.on_host().keeping(start, stop)
            return replace(state, span=self._span(state.span.start + start, state.span.start + stop))

    def read_back(self, span: _Span) -> tuple[np.ndarray, ...]:
        with self._lock, driver_errors():
            if span.on_host is None:
                span.on_host = tuple(self._read_memory(each, span) for each in self._plan.memories)
            return span.on_host

    def _span(self, start: int, stop: int) -> _Span:
        self._resident.add(span := _Span(self, start, stop))
        return span

    def _make_resident(self, state: State, rows: int) -> tuple[int, int]:
        """Return where the state's cached rows start and stop."""
        if (
            isinstance(state, DeviceState)
            and state.span in self._resident
            and state.span.stop + rows <= self._plan.room
        ):
            self._evict(from_row=state.span.stop)
            return state.span.start, state.span.stop
        cached = state.on_host().kv_cache if state.cached_rows else None
        self._evict(from_row=0)
        for memory, (keys, values) in zip(self._plan.memories, cached or (), strict=False):
            by_column = np.ascontiguousarray(keys.swapaxes(1, 2).reshape(memory.width, -1), np.float32)
            by_row = np.ascontiguousarray(values.swapaxes(0, 1), np.float32)
            self.session.wait(self._copy_rows(memory.keys, by_column, room=memory.room))
            self.session.wait(self._copy(memory.values, by_row))
        return 0, state.cached_rows

    def _evict(self, from_row: int) -> None:
        for span in [each for each in self._resident if each.stop > from_row]:
            self.read_back(span)
            self._resident.remove(span)

    def _read_memory(self, memory: Any, span: _Span) -> np.ndarray:
        keys, values = np.empty((2, memory.width * memory.room), np.float32)
        self.session.wait(self._copy(keys, memory.keys))
        self.session.wait(self._copy(values, memory.values))
        by_head = (
            keys.reshape(memory.heads, -1, memory.room).swapaxes(1, 2),
            values.reshape(memory.room, memory.heads, -1).swapaxes(0, 1),
        )
        rows = slice(span.start // memory.stride, span.stop // memory.stride)
        return np.ascontiguousarray(np.stack([each[:, rows] for each in by_head]))

    def _copy(self, to: Any, source: Any) -> Any:
        return opencl().enqueue_copy(self.session.queue, to, source, is_blocking=False)

    def _copy_rows(self, to: Any, rows: np.ndarray, room: int) -> Any:
        """Into a buffer whose rows have room for so many floats."""
        return opencl().enqueue_copy(
            self.session.queue,
            to,
            rows,
            buffer_origin=(0, 0),
            host_origin=(0, 0),
            region=(rows[0].nbytes, len(rows)),
            buffer_pitches=(room * rows.itemsize,),
            is_blocking=False,
        )
