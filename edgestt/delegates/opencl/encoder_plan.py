"""An encoder's buffers on the device, and the launches that run its layers."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from edgestt.delegates.opencl import launches as kernels
from edgestt.delegates.opencl.launches import NO_LIMIT, VECTOR, Buffer, Launch, rounded_up
from edgestt.delegates.opencl.session import Session
from edgestt.network.layers import Attention, AveragePairs, Dense, Layer, Norm, Positions, Regroup, Residual, flattened
from edgestt.network.network import Network

TILE_ROWS = 4


@dataclass(frozen=True)
class Call:
    """Attention reads the memories' rows from `start` on. The call's own rows go there from `first` on."""

    rows: int
    position: int
    start: int
    first: int
    cache_log_weight: float

    def at_stride(self, stride: int) -> "Call":
        """The same call, as a layer that has one row for so many sees it."""
        return replace(self, rows=self.rows // stride, start=self.start // stride, first=self.first // stride)


@dataclass(frozen=True)
class Rows:
    """Rows in a buffer. It has `size` floats for each row that the network is given."""

    buffer: Buffer
    size: int
    width: int

    def count(self, call: Call) -> int:
        return call.rows * self.size // self.width


@dataclass(frozen=True)
class Memory:
    """Keys [column][row] and values [row][column]. It has `room` for rows, which each stand for `stride`."""

    keys: Buffer
    values: Buffer
    heads: int
    width: int
    stride: int
    room: int


def _sizes(network: Network) -> Iterator[int]:
    """Each layer's floats for a row that the network is given."""
    size = width = network.inputs
    for layer in flattened(network.layers):
        if isinstance(layer, Dense):
            size, width = size * layer.width // width, layer.width
        elif isinstance(layer, AveragePairs):
            size //= 2
        elif isinstance(layer, Regroup):
            width = layer.width
        yield size


class EncoderPlan:
    """Each of the `stages` launches a layer's kernels, and returns the last one's event."""

    def __init__(self, session: Session, network: Network, most_rows: int) -> None:
        self._session = session
        self.room = rounded_up(most_rows, VECTOR * network.stride)
        self.stages: list[Callable[[Call], Any]] = []
        self.memories: list[Memory] = []
        self._free: list[Rows] = []
        self._largest = max(self.room, *_sizes(network))
        self.input = self._new(network.inputs, network.inputs)
        self.output = self._chain(network.layers, self.input, kept=None)

    def _chain(self, layers: Sequence[Layer], x: Rows, kept: Buffer | None) -> Rows:
        """A residual block wants its input again, so that buffer is `kept`."""
        for layer in layers:
            y = self._layer(layer, x)
            if x.buffer is not kept and x.buffer is not y.buffer:
                self._free.append(x)
            x = y
        return x

    def _layer(self, layer: Layer, x: Rows) -> Rows:
        match layer:
            case Dense():
                return self._dense(layer, x)
            case Norm():
                return self._norm(layer, x)
            case Attention():
                return self._attention(layer, x)
            case Positions():
                return self._add(x, self._session.buffer(layer.table[: self.room]), is_by_position=True)
            case Regroup():
                return replace(x, width=layer.width)
            case AveragePairs():
                y = self._new(x.size // 2, x.width)
                self._for_each_row(kernels.AverageRows(x=x.buffer, vectors=x.width // VECTOR, output=y.buffer), y)
                return y
        assert isinstance(layer, Residual)
        change = self._chain(layer.layers, x, kept=x.buffer)
        total = self._add(x, change.buffer, is_by_position=False)
        if change.buffer is not x.buffer:
            self._free.append(change)
        return total

    def _dense(self, layer: Dense, x: Rows) -> Rows:
        session, vectors = self._session, layer.width // VECTOR
        y = self._new(x.size * layer.width // x.width, layer.width)
        weights = session.buffer(layer.matrix.weights.reshape(vectors, VECTOR, -1).swapaxes(1, 2))
        product = kernels.Product(
            weights=weights, vectors=vectors, inputs=x.width, x=x.buffer, x_floats=x.width, output=y.buffer
        )
        multiply = Launch(session, product, columns=vectors, group_rows=True)
        self.stages.append(lambda call: multiply.for_rows(x.count(call), TILE_ROWS))
        activate = kernels.Activate(
            x=y.buffer,
            vectors=vectors,
            scales=session.buffer(layer.matrix.scales),
            bias=session.buffer(layer.bias),
            low=-NO_LIMIT if layer.cap is None else 0.0,
            high=NO_LIMIT if layer.cap is None else float(layer.cap),
            has_gelu=int(layer.gelu),
        )
        self._for_each_row(activate, y)
        return y

    def _norm(self, layer: Norm, x: Rows) -> Rows:
        y = self._new(x.size, x.width)
        norm = kernels.NormRows(
            x=x.buffer,
            vectors=x.width // VECTOR,
            per_input=1 / x.width,
            gain=self._session.buffer(layer.gain),
            shift=self._session.buffer(layer.shift),
            output=y.buffer,
        )
        self._for_each_row(norm, x)
        return y

    def _add(self, x: Rows, other: Buffer, is_by_position: bool) -> Rows:
        y, vectors = self._new(x.size, x.width), x.width // VECTOR
        add = self._row_launch(kernels.AddRows(x=x.buffer, other=other, vectors=vectors, output=y.buffer))
        step = vectors if is_by_position else 0
        self.stages.append(lambda call: add.for_rows(x.count(call), other_start=call.position * step))
        return y

    def _attention(self, layer: Attention, x: Rows) -> Rows:
        stride = x.width // x.size
        keys, values = (self._floats(self.room * x.size) for _ in range(2))
        memory = Memory(keys, values, heads=layer.heads, width=x.width, stride=stride, room=self.room // stride)
        self.memories.append(memory)
        self._remember(self._dense(layer.key, x), memory.keys, row_floats=1, column_floats=memory.room)
        self._remember(self._dense(layer.value, x), memory.values, row_floats=x.width, column_floats=1)
        queries = self._dense(layer.query, x)
        mixed = self._new(x.size, x.width)
        self._attend(queries, memory, mixed)
        self._free.append(queries)
        y = self._dense(layer.output, mixed)
        self._free.append(mixed)
        return y

    def _remember(self, x: Rows, memory: Buffer, row_floats: int, column_floats: int) -> None:
        copy = self._row_launch(
            kernels.Remember(
                x=x.buffer, width=x.width, memory=memory, row_floats=row_floats, column_floats=column_floats
            )
        )
        self.stages.append(lambda call: copy.for_rows(x.count(call), first=call.first * x.size // x.width))
        self._free.append(x)

    def _attend(self, queries: Rows, memory: Memory, mixed: Rows) -> None:
        """One head at a time, since all heads' scores together would not fit a Pi 3."""
        width, room = memory.width // VECTOR, memory.room // VECTOR
        scores = self._new(self.room, self.room)
        self._free.append(scores)
        head_floats = memory.width // memory.heads
        head_width = head_floats // VECTOR
        scoring = kernels.FloatProduct(
            inputs=head_floats,
            x=queries.buffer,
            x_floats=memory.width,
            y=memory.keys,
            y_stride=room,
            output=scores.buffer,
        )
        mixing = kernels.FloatProduct(
            vectors=head_width,
            x=scores.buffer,
            y=memory.values,
            y_stride=width,
            output=mixed.buffer,
            output_stride=width,
        )
        score = Launch(self._session, scoring, columns=1, group_rows=True)
        soften = self._row_launch(kernels.Softmax(scores=scores.buffer))
        mix = Launch(self._session, mixing, columns=head_width, group_rows=True)

        def attend(whole_call: Call) -> Any:
            call = whole_call.at_stride(memory.stride)
            skipped, begin = divmod(call.start, VECTOR)
            end = begin + call.first + call.rows - call.start
            vectors = math.ceil(end / VECTOR)
            for head in range(memory.heads):
                score.for_rows(
                    call.rows,
                    TILE_ROWS,
                    columns=vectors,
                    vectors=vectors,
                    x_start_floats=head * head_floats,
                    y_start=head * head_floats * room + skipped,
                    output_stride=vectors,
                )
                soften.for_rows(
                    call.rows,
                    vectors=vectors,
                    begin=begin,
                    end=end,
                    cache_end=end - call.rows,
                    cache_log_weight=call.cache_log_weight,
                )
                event = mix.for_rows(
                    call.rows,
                    TILE_ROWS,
                    inputs=end - begin,
                    x_start_floats=begin,
                    x_floats=vectors * VECTOR,
                    y_start=call.start * width + head * head_width,
                    output_start=head * head_width,
                )
            return event

        self.stages.append(attend)

    def _row_launch(self, arguments: Any) -> Launch:
        return Launch(self._session, arguments, columns=1, group_rows=True)

    def _for_each_row(self, arguments: Any, x: Rows) -> None:
        launch = self._row_launch(arguments)
        self.stages.append(lambda call: launch.for_rows(x.count(call)))

    def _new(self, size: int, width: int) -> Rows:
        """In the smallest free buffer that holds them. One that is nearly the largest is made to serve for that too."""
        fitting = [each for each in self._free if each.buffer.size >= 4 * self.room * size]
        if not fitting:
            room = self._largest if 2 * size > self._largest else size
            return Rows(self._floats(self.room * room), size, width)
        chosen = min(fitting, key=lambda each: each.buffer.size)
        self._free.remove(chosen)
        return Rows(chosen.buffer, size, width)

    def _floats(self, count: int) -> Buffer:
        return self._session.buffer(np.zeros(count, np.float32))
