"""A network's buffers on the device, and the launches that run each of its layers."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from edgestt.delegates.opencl.launches import (
    NO_LIMIT,
    VECTOR,
    Buffer,
    FinishCells,
    FinishDense,
    Launch,
    ListInputs,
    Multiply4,
    Multiply8,
    rounded_up,
)
from edgestt.delegates.opencl.session import Session
from edgestt.delegates.packing import BLOCK, PackedLayer, PackedMatrix
from edgestt.errors import DelegateError
from edgestt.network.layers import Dense, Lstm


@dataclass(frozen=True)
class Rows:
    """A layer's input: where it lies, in floats, and whether much of it is zero."""

    buffer: Buffer
    start: int
    stride: int
    sparse: bool = False


@dataclass
class LayerLaunches:
    """A layer's launches. The batched ones run once a chunk; an LSTM then runs `recurrent` and `cells` each step."""

    batched: list[Launch]
    recurrent: list[Launch] = field(default_factory=list)
    cells: Launch | None = None


def padded_width(packed: PackedLayer) -> int:
    return packed.matrices[0].blocks * (VECTOR if isinstance(packed.layer, Lstm) else BLOCK)


def _is_capped(packed: PackedLayer) -> bool:
    return isinstance(packed.layer, Dense) and packed.layer.cap is not None


class Plan:
    """The buffers and launches of one network.

    The exchange buffer is [scores | state | features]. A chunk's scores end where the state begins, so one upload
    and one read-back each cover what they need.
    """

    def __init__(self, session: Session, layers: Sequence[PackedLayer], most_steps: int) -> None:
        if not isinstance(layers[-1].layer, Dense):
            raise DelegateError("the model's last layer is not a dense one")
        self._session = session
        self.score_stride = padded_width(layers[-1])
        self.feature_stride = rounded_up(layers[0].matrices[0].inputs, VECTOR)
        state_size = sum(2 * padded_width(each) for each in layers if isinstance(each.layer, Lstm))
        self.state_start = most_steps * self.score_stride
        self.feature_start = self.state_start + state_size
        self.size = self.feature_start + most_steps * self.feature_stride
        self.exchange = self._floats(self.size)

        most_sums = BLOCK * max(each.matrices[0].blocks for each in layers)
        most_slices = 1 << session.slice_bits(1)
        most_inputs = max(each.matrices[0].inputs for each in layers)
        self._sums = self._floats(most_sums * max(most_steps, most_slices))
        self._gates = self._floats(most_steps * most_sums)
        self._lists = self._floats(most_steps * (1 + most_inputs))
        outputs = [self._floats(most_steps * max(map(padded_width, layers))) for _ in range(2)]

        self.layers: list[LayerLaunches] = []
        x = Rows(self.exchange, start=self.feature_start, stride=self.feature_stride)
        state_start = self.state_start
        for index, packed in enumerate(layers):
            output = self.exchange if packed is layers[-1] else outputs[index % 2]
            if isinstance(packed.layer, Lstm):
                self.layers.append(self._lstm(packed, x, state_start, output))
                state_start += 2 * padded_width(packed)
            else:
                self.layers.append(LayerLaunches(batched=self._dense(packed, x, output)))
            x = Rows(output, start=0, stride=padded_width(packed), sparse=_is_capped(packed))

    def aim_scores(self, steps: int) -> None:
        """Make a chunk of so many steps end its scores where the state begins."""
        first_score = self.state_start - steps * self.score_stride
        self.layers[-1].batched[-1].set("output_start", first_score // VECTOR)

    def _floats(self, count: int) -> Buffer:
        return self._session.buffer(np.zeros(count, np.float32))

    def _dense(self, packed: PackedLayer, x: Rows, output: Buffer) -> list[Launch]:
        session, matrix = self._session, packed.matrices[0]
        launches = []
        if x.sparse:
            listing = ListInputs(x=x.buffer, x_stride=x.stride, inputs=matrix.inputs, lists=self._lists)
            launches.append(Launch(session, listing, columns=1, group_rows=True))
        launches += self._products(matrix, x, slice_bits=0, batched=True)
        cap = packed.layer.cap if isinstance(packed.layer, Dense) else None
        finish = FinishDense(
            output=output,
            sums=self._sums,
            vectors=matrix.blocks * BLOCK // VECTOR,
            scales=session.buffer(matrix.scales),
            bias=session.buffer(packed.bias),
            low=-NO_LIMIT if cap is None else 0.0,
            high=NO_LIMIT if cap is None else float(cap),
        )
        return [*launches, Launch(session, finish, columns=finish.vectors)]

    def _lstm(self, packed: PackedLayer, x: Rows, state_start: int, output: Buffer) -> LayerLaunches:
        session, matrix = self._session, packed.matrices[1]
        slice_bits = session.slice_bits(matrix.blocks)
        last_outputs = Rows(self.exchange, start=state_start + padded_width(packed), stride=0)
        is_residual = isinstance(packed.layer, Lstm) and packed.layer.residual
        finish = FinishCells(
            from_input=self._gates,
            sums=self._sums,
            slices=1 << slice_bits,
            scales=session.buffer(matrix.scales),
            blocks=matrix.blocks,
            state=self.exchange,
            state_start=state_start // VECTOR,
            x=x.buffer,
            x_start=x.start // VECTOR,
            x_stride=x.stride // VECTOR if is_residual else 0,
            output=output,
        )
        return LayerLaunches(
            batched=self._dense(packed, x, self._gates),
            recurrent=self._products(matrix, last_outputs, slice_bits, batched=False),
            cells=Launch(session, finish, columns=matrix.blocks),
        )

    def _products(self, matrix: PackedMatrix, x: Rows, slice_bits: int, batched: bool) -> list[Launch]:
        """One launch for each buffer that the weights need."""
        session = self._session
        if x.sparse:
            columns, columns_stride = self._lists, matrix.inputs + 1
        else:
            every_column = np.append(matrix.inputs, np.arange(matrix.inputs)).astype(np.uint32)
            columns, columns_stride = session.buffer(every_column), 0
        if matrix.bits == 4:
            starts, outliers = session.buffer(matrix.starts), session.buffer(matrix.outliers)

        panels = matrix.panels.reshape(matrix.blocks, -1)
        blocks_at_once = max(1, session.largest_buffer // panels.shape[1])
        launches = []
        for first in range(0, matrix.blocks, blocks_at_once):
            part = panels[first : first + blocks_at_once]
            product = Multiply8(
                panels=session.buffer(part),
                first_block=first,
                blocks_here=len(part),
                blocks=matrix.blocks,
                inputs=matrix.inputs,
                x=x.buffer,
                x_start=x.start,
                x_stride=x.stride,
                list=columns,
                list_stride=columns_stride,
                slice_bits=slice_bits,
                sums=self._sums,
            )
            if matrix.bits == 4:
                product = Multiply4(**vars(product), starts=starts, outliers=outliers)
            launches.append(Launch(session, product, columns=len(part), slices=1 << slice_bits, group_rows=batched))
        return launches
