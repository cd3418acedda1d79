"""Read a TFLite file without an interpreter. The file is mapped, and nothing in it is trusted."""

import struct
from pathlib import Path
from typing import Any

import numpy as np
from flatbuffers import number_types
from flatbuffers.table import Table

from edgestt.errors import ModelError
from edgestt.system.files import map_file
from edgestt.tflite.graph import Graph, Operator, Tensor
from edgestt.tflite.schema import (
    DTYPES,
    FILE_IDENTIFIER,
    BufferSlot,
    CodeSlot,
    ModelSlot,
    Op,
    OperatorSlot,
    Option,
    QuantisationSlot,
    SubgraphSlot,
    TensorSlot,
)

_MOST_TABLES = 50_000
_LONGEST_LIST = 1024
_LONGEST_VECTOR = 1 << 16


class _Table:
    """Fields by their slot in the schema. A vector that passes the file's end raises ValueError."""

    def __init__(self, data: Any, reference: int) -> None:
        self._data = data
        self._table = Table(data, reference + struct.unpack_from("<I", data, reference)[0])

    def _position(self, slot: int) -> int:
        offset = self._table.Offset(4 + 2 * slot)
        return int(offset and self._table.Pos + offset)

    def scalar(self, slot: int, kind: Any = number_types.Int32Flags) -> int:
        return int(self._table.GetSlot(4 + 2 * slot, 0, kind))

    def table(self, slot: int) -> "_Table | None":
        return _Table(self._data, position) if (position := self._position(slot)) else None

    def _span(self, slot: int, most: int) -> tuple[int, int]:
        if not (position := self._position(slot)):
            return 0, 0
        start = self._table.Indirect(position)
        (count,) = struct.unpack_from("<I", self._data, start)
        if count > most:
            raise ValueError(f"a list of {count} items")
        return start + 4, count

    def vector(self, slot: int, dtype: str, most: int = _LONGEST_LIST) -> np.ndarray:
        start, count = self._span(slot, most)
        return np.frombuffer(self._data, dtype, count, start)

    def tables(self, slot: int) -> list["_Table"]:
        start, count = self._span(slot, _MOST_TABLES)
        return [_Table(self._data, start + 4 * index) for index in range(count)]


def read_graph(path: Path) -> Graph:
    """The first subgraph. Of operators' options, only fused activations and custom ones are read."""
    data = map_file(path)
    if data[4:8] != FILE_IDENTIFIER:
        raise ModelError("it is not a TFLite file")
    try:
        model = _Table(data, 0)
        buffers = [each.vector(BufferSlot.DATA, "u1", len(data)) for each in model.tables(ModelSlot.BUFFERS)]
        codes = [_code(each) for each in model.tables(ModelSlot.OPERATOR_CODES)]
        subgraph = model.tables(ModelSlot.SUBGRAPHS)[0]
        graph = Graph(
            tensors=[_tensor(each, buffers) for each in subgraph.tables(SubgraphSlot.TENSORS)],
            operators=[_operator(each, codes) for each in subgraph.tables(SubgraphSlot.OPERATORS)],
            inputs=subgraph.vector(SubgraphSlot.INPUTS, "<i4").tolist(),
            outputs=subgraph.vector(SubgraphSlot.OUTPUTS, "<i4").tolist(),
        )
    except (struct.error, ValueError, TypeError, IndexError, OverflowError) as error:
        raise ModelError(f"it is damaged or cut short ({error}); download it again") from error
    used = [*graph.inputs, *graph.outputs, *(index for each in graph.operators for index in each.inputs + each.outputs)]
    if not all(-1 <= index < len(graph.tensors) for index in used) or not graph.tensors:
        raise ModelError("it is damaged (an operator names a tensor that is not there); download it again")
    return graph


def _code(table: _Table) -> int:
    """Older files have only the one-byte field."""
    return max(table.scalar(CodeSlot.ONE_BYTE_CODE, number_types.Int8Flags), table.scalar(CodeSlot.CODE))


def _tensor(table: _Table, buffers: list[np.ndarray]) -> Tensor:
    tensor = Tensor(
        name=table.vector(TensorSlot.NAME, "u1", _LONGEST_VECTOR).tobytes().decode(errors="replace"),
        shape=tuple(table.vector(TensorSlot.SHAPE, "<i4").tolist()),
        type=table.scalar(TensorSlot.TYPE, number_types.Int8Flags),
    )
    data = buffers[table.scalar(TensorSlot.BUFFER, number_types.Uint32Flags)]
    if len(data):
        tensor.data = data.view(DTYPES[tensor.type]).reshape(tensor.shape) if tensor.type in DTYPES else data
    if quantisation := table.table(TensorSlot.QUANTISATION):
        scales = quantisation.vector(QuantisationSlot.SCALES, "<f4", _LONGEST_VECTOR)
        tensor.scales = scales if len(scales) else None
    return tensor


def _operator(table: _Table, codes: list[int]) -> Operator:
    operator = Operator(
        code=codes[table.scalar(OperatorSlot.CODE_INDEX, number_types.Uint32Flags)],
        inputs=tuple(table.vector(OperatorSlot.INPUTS, "<i4").tolist()),
        outputs=tuple(table.vector(OperatorSlot.OUTPUTS, "<i4").tolist()),
    )
    if operator.code in (Op.FULLY_CONNECTED, Op.ADD) and (options := table.table(OperatorSlot.OPTIONS)):
        operator.options[Option.FUSED_ACTIVATION] = options.scalar(Option.FUSED_ACTIVATION, number_types.Int8Flags)
    if operator.code == Op.CUSTOM:
        operator.custom = table.vector(OperatorSlot.CUSTOM_OPTIONS, "u1", _LONGEST_VECTOR).tobytes()
    return operator
