"""Kernel launches with their arguments bound. Each dataclass lists a kernel's arguments in their order."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgestt.delegates.opencl.devices import opencl
from edgestt.delegates.opencl.session import Session

Buffer = Any
VECTOR = 16
NO_LIMIT = 1e30


@dataclass(kw_only=True)
class ListInputs:
    rows: int = 1
    x: Buffer
    x_stride: int
    inputs: int
    lists: Buffer


@dataclass(kw_only=True)
class Multiply8:
    rows: int = 1
    panels: Buffer
    first_block: int
    blocks_here: int
    blocks: int
    inputs: int
    x: Buffer
    x_start: int
    x_stride: int
    list: Buffer
    list_stride: int
    slice_bits: int
    sums: Buffer


@dataclass(kw_only=True)
class Multiply4(Multiply8):
    starts: Buffer
    outliers: Buffer


@dataclass(kw_only=True)
class FinishDense:
    rows: int = 1
    output_start: int = 0
    output: Buffer
    sums: Buffer
    vectors: int
    scales: Buffer
    bias: Buffer
    low: float
    high: float


@dataclass(kw_only=True)
class FinishCells:
    from_input: Buffer
    sums: Buffer
    slices: int
    scales: Buffer
    blocks: int
    state: Buffer
    state_start: int
    x: Buffer
    x_start: int
    x_stride: int
    output: Buffer


@dataclass(kw_only=True)
class Product:
    rows: int = 1
    weights: Buffer
    vectors: int
    inputs: int
    x: Buffer
    x_floats: int
    output: Buffer


@dataclass(kw_only=True)
class Activate:
    rows: int = 1
    x: Buffer
    vectors: int
    scales: Buffer
    bias: Buffer
    low: float
    high: float
    has_gelu: int


@dataclass(kw_only=True)
class AddRows:
    rows: int = 1
    x: Buffer
    other: Buffer
    other_start: int = 0
    vectors: int
    output: Buffer


@dataclass(kw_only=True)
class AverageRows:
    rows: int = 1
    x: Buffer
    vectors: int
    output: Buffer


@dataclass(kw_only=True)
class NormRows:
    rows: int = 1
    x: Buffer
    vectors: int
    per_input: float
    gain: Buffer
    shift: Buffer
    output: Buffer


@dataclass(kw_only=True)
class Remember:
    rows: int = 1
    x: Buffer
    width: int
    memory: Buffer
    first: int = 0
    row_floats: int
    column_floats: int


@dataclass(kw_only=True)
class FloatProduct:
    rows: int = 1
    vectors: int = 0
    inputs: int = 0
    x: Buffer
    x_start_floats: int = 0
    x_floats: int = 0
    y: Buffer
    y_start: int = 0
    y_stride: int
    output: Buffer
    output_start: int = 0
    output_stride: int = 0


@dataclass(kw_only=True)
class Softmax:
    rows: int = 1
    scores: Buffer
    vectors: int = 0
    begin: int = 0
    end: int = 0
    cache_end: int = 0
    cache_log_weight: float = 0.0


_KERNELS = {
    Product: "product",
    Activate: "activate",
    AddRows: "add_rows",
    AverageRows: "average_pairs",
    NormRows: "norm",
    Remember: "remember",
    FloatProduct: "float_product",
    Softmax: "softmax",
    ListInputs: "list_inputs",
    Multiply8: "multiply8",
    Multiply4: "multiply4",
    FinishDense: "finish_dense",
    FinishCells: "finish_cells",
}


def rounded_up(count: int, multiple: int) -> int:
    return (count + multiple - 1) // multiple * multiple


class Launch:
    """A kernel, run by `columns` times `slices` items for each row.

    With `group_rows`, items that read the same weights for different rows go in one group, to share the cache.
    """

    def __init__(
        self, session: Session, arguments: Any, columns: int, slices: int = 1, group_rows: bool = False
    ) -> None:
        self._kernel = session.kernel(_KERNELS[type(arguments)])
        self._queue = session.queue
        self._arguments = arguments  # A kernel does not keep its buffers alive.
        self._indices = {field.name: index for index, field in enumerate(dataclasses.fields(arguments))}
        self._enqueue = opencl().enqueue_nd_range_kernel
        self._group = (1, 1, session.group) if group_rows else (session.group, 1, 1)
        self._items = (rounded_up(columns, self._group[0]), slices)
        for name in self._indices:
            self.set(name, getattr(arguments, name))

    def set(self, name: str, value: Any) -> None:
        if isinstance(value, int):
            value = np.uint32(value)
        elif isinstance(value, float):
            value = np.float32(value)
        self._kernel.set_arg(self._indices[name], value)

    def for_rows(self, rows: int, rows_to_an_item: int = 1, columns: int | None = None, **arguments: float) -> Any:
        """The other `arguments` and the `columns` are for a launch whose shape changes from call to call."""
        for name, value in (arguments | {"rows": rows}).items():
            self.set(name, value)
        first = self._items[0] if columns is None else rounded_up(columns, self._group[0])
        items = (first, self._items[1], rounded_up(math.ceil(rows / rows_to_an_item), self._group[2]))
        return self._enqueue(self._queue, self._kernel, items, self._group)

    def for_step(self, step: int = 0) -> Any:
        offset = (0, 0, step)
        return self._enqueue(self._queue, self._kernel, (*self._items, 1), self._group, offset)
