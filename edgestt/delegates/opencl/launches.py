"""A model's buffers on the device, and its kernel launches with their arguments bound."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from edgestt.delegates.opencl.devices import opencl
from edgestt.delegates.opencl.session import Session
from edgestt.delegates.packing import BLOCK, PackedLayer, PackedMatrix
from edgestt.errors import DelegateError
from edgestt.network.layers import Dense, Lstm

VECTOR = 16
_UNCAPPED = (-1e30, 1e30)


@dataclass(frozen=True)
class Rows:
    """Where a layer's input lies, in floats."""

    buffer: Any
    start: int
    stride: int


class Launch:
    """`items` and `group` are (block or vector, slice, row). A batched kernel's first argument counts its rows."""

    def __init__(self, session: Session, name: str, items: tuple[int, int], by_rows: bool, *arguments: Any) -> None:
        self.kernel = session.kernel(name)
        self._queue = session.queue
        self._arguments = arguments  # A kernel does not keep its buffers alive.
        self._enqueue = opencl().enqueue_nd_range_kernel
        # Items that read the same weights for different rows go in one group, to share the cache.
        self._group = (1, 1, session.group) if by_rows else (session.group, 1, 1)
        self._items = (items[0] + -items[0] % self._group[0], items[1])
        for index, value in enumerate(arguments):
            self.set(index, value)

    def set(self, index: int, value: Any) -> None:
        kind = np.uint32 if isinstance(value, int) else np.float32 if isinstance(value, float) else None
        self.kernel.set_arg(index, kind(value) if kind else value)

    def for_rows(self, rows: int) -> Any:
        self.set(0, rows)
        return self._enqueue(self._queue, self.kernel, (*self._items, rows + -rows % self._group[2]), self._group)

    def for_step(self, step: int = 0) -> Any:
        return self._enqueue(self._queue, self.kernel, (*self._items, 1), self._group, (0, 0, step))


@dataclass
class LayerLaunches:
    """The batched launches run once for a chunk. An LSTM then runs `recurrent` and `cells` for each step."""

    batched: list[Launch]
    recurrent: list[Launch] = field(default_factory=list)
    cells: Launch | None = None


def padded_width(packed: PackedLayer) -> int:
    return packed.matrices[0].blocks * (VECTOR if isinstance(packed.layer, Lstm) else BLOCK)


class Plan:
    """The exchange buffer is [scores | state | features]. A chunk's scores end where the state begins, so one
    upload and one read-back each cover what they need."""

    def __init__(self, session: Session, layers: Sequence[PackedLayer], most_steps: int) -> None:
        if not isinstance(layers[-1].layer, Dense):
            raise DelegateError("the model's last layer is not a dense one")
        self._session = session
        inputs = layers[0].matrices[0].inputs
        self.score_stride, self.feature_stride = padded_width(layers[-1]), inputs + -inputs % VECTOR
        self.state_start = most_steps * self.score_stride
        self.feature_start = self.state_start + sum(2 * padded_width(each) for each in layers if each.matrices[1:])
        self.size = self.feature_start + most_steps * self.feature_stride
        self.exchange = self._floats(self.size)

        most_sums = BLOCK * max(each.matrices[0].blocks for each in layers)
        self._sums = self._floats(most_sums * max(most_steps, 1 << session.slice_bits(1)))
        self._gates = self._floats(most_steps * most_sums)
        self._lists = self._floats(most_steps * (1 + max(each.matrices[0].inputs for each in layers)))
        outputs = [self._floats(most_steps * max(map(padded_width, layers))) for _ in range(2)]

        self.layers: list[LayerLaunches] = []
        x, state_start, sparse = Rows(self.exchange, self.feature_start, self.feature_stride), self.state_start, False
        for index, packed in enumerate(layers):
            output = self.exchange if packed is layers[-1] else outputs[index % 2]
            is_lstm = isinstance(packed.layer, Lstm)
            self.layers.append(LayerLaunches(self._dense(packed, x, sparse, self._gates if is_lstm else output)))
            if is_lstm:
                self._add_recurrence(packed, x, state_start, output)
                state_start += 2 * padded_width(packed)
            x = Rows(output, 0, padded_width(packed))
            sparse = isinstance(packed.layer, Dense) and packed.layer.cap is not None

    def _floats(self, count: int) -> Any:
        return self._session.buffer(np.zeros(count, np.float32))

    def _dense(self, packed: PackedLayer, x: Rows, sparse: bool, output: Any) -> list[Launch]:
        session, matrix, layer = self._session, packed.matrices[0], packed.layer
        launches = self._products(matrix, x, sparse, None)
        if sparse:
            arguments = (1, x.buffer, x.stride, matrix.inputs, self._lists)
            launches.insert(0, Launch(session, "list_inputs", (1, 1), True, *arguments))
        limits = (0.0, float(layer.cap)) if isinstance(layer, Dense) and layer.cap else _UNCAPPED
        vectors = matrix.blocks * BLOCK // VECTOR
        weights = (session.buffer(matrix.scales), session.buffer(packed.bias), *limits)
        return [
            *launches,
            Launch(session, "finish_dense", (vectors, 1), False, 1, 0, output, self._sums, vectors, *weights),
        ]

    def _add_recurrence(self, packed: PackedLayer, x: Rows, state_start: int, output: Any) -> None:
        session, matrix, launches = self._session, packed.matrices[1], self.layers[-1]
        slice_bits = session.slice_bits(matrix.blocks)
        last_outputs = Rows(self.exchange, state_start + padded_width(packed), 0)
        launches.recurrent = self._products(matrix, last_outputs, False, slice_bits)
        residual = isinstance(packed.layer, Lstm) and packed.layer.residual
        sums = (self._gates, self._sums, 1 << slice_bits, session.buffer(matrix.scales), matrix.blocks)
        places = (self.exchange, state_start // VECTOR, x.buffer, x.start // VECTOR, residual * x.stride // VECTOR)
        launches.cells = Launch(session, "finish_cells", (matrix.blocks, 1), False, *sums, *places, output)

    def _products(self, matrix: PackedMatrix, x: Rows, sparse: bool, slice_bits: int | None) -> list[Launch]:
        """One launch for each buffer that the weights need. With no `slice_bits`, they are batched over rows."""
        session, panels, bits = self._session, matrix.panels.reshape(matrix.blocks, -1), slice_bits or 0
        every_column = np.append(matrix.inputs, np.arange(matrix.inputs)).astype(np.uint32)
        columns = (self._lists, matrix.inputs + 1) if sparse else (session.buffer(every_column), 0)
        outliers = (session.buffer(matrix.starts), session.buffer(matrix.outliers)) if matrix.bits == 4 else ()
        shared = (matrix.blocks, matrix.inputs, x.buffer, x.start, x.stride, *columns, bits, self._sums, *outliers)
        at_once, launches = max(1, session.largest_buffer // panels.shape[1]), []
        for first in range(0, matrix.blocks, at_once):
            part = panels[first : first + at_once]
            arguments = (1, session.buffer(part), first, len(part), *shared)
            items = (len(part), 1 << bits)
            launches.append(Launch(session, f"multiply{matrix.bits}", items, slice_bits is None, *arguments))
        return launches
