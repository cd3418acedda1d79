"""Serialise a graph as a TFLite file."""

from collections.abc import Sequence

import flatbuffers
import numpy as np

from edgestt.tflite.graph import Graph, Operator, Tensor
from edgestt.tflite.schema import (
    FILE_IDENTIFIER,
    SCHEMA_VERSION,
    BufferSlot,
    CodeSlot,
    ModelSlot,
    Op,
    OperatorSlot,
    QuantisationSlot,
    SubgraphSlot,
    TensorSlot,
)

# An operator's member of the BuiltinOptions union, where its kernel needs one.
_OPTION_TYPES: dict[int, int] = {
    Op.FULLY_CONNECTED: 8,
    Op.SOFTMAX: 9,
    Op.CONCATENATION: 10,
    Op.ADD: 11,
    Op.MUL: 21,
    Op.MEAN: 27,
    Op.SUB: 28,
    Op.SPLIT: 35,
    Op.BATCH_MATMUL: 101,
    Op.GELU: 116,
}
_VERSIONS: dict[int, int] = {Op.FULLY_CONNECTED: 9}
_LAST_ONE_BYTE_CODE = 127
_ALIGNMENT = 16


def serialise(graph: Graph) -> memoryview:
    constants = [tensor.data for tensor in graph.tensors if tensor.data is not None]
    size = sum(data.nbytes for data in constants) + 256 * (len(graph.tensors) + len(graph.operators) + 4)
    builder = flatbuffers.Builder(size)

    buffers = [_table(builder, {})]  # Buffer 0 is empty, for tensors that are not constants.
    tensors = []
    for tensor in graph.tensors:
        if tensor.data is not None:
            buffers.append(_buffer(builder, tensor.data))
        tensors.append(_tensor(builder, tensor, 0 if tensor.data is None else len(buffers) - 1))

    codes = sorted({operator.code for operator in graph.operators})
    operators = [_operator(builder, operator, codes.index(operator.code)) for operator in graph.operators]
    subgraph = _table(
        builder,
        {
            SubgraphSlot.TENSORS: _tables(builder, tensors),
            SubgraphSlot.INPUTS: _ints(builder, graph.inputs),
            SubgraphSlot.OUTPUTS: _ints(builder, graph.outputs),
            SubgraphSlot.OPERATORS: _tables(builder, operators),
        },
    )
    model = _table(
        builder,
        {
            ModelSlot.OPERATOR_CODES: _tables(builder, [_operator_code(builder, code) for code in codes]),
            ModelSlot.SUBGRAPHS: _tables(builder, [subgraph]),
            ModelSlot.BUFFERS: _tables(builder, buffers),
        },
        {ModelSlot.VERSION: SCHEMA_VERSION},
    )
    builder.Finish(model, FILE_IDENTIFIER)
    return memoryview(builder.Bytes)[builder.Head() :]


def _table(
    builder: flatbuffers.Builder,
    children: dict[int, int],
    scalars: dict[int, bool | int | float] | None = None,
) -> int:
    """Integers take four bytes: in little-endian order a narrower field reads the same value."""
    scalars = scalars or {}
    builder.StartObject(max([*children, *scalars], default=-1) + 1)
    for slot, child in children.items():
        builder.PrependUOffsetTRelativeSlot(slot, child, 0)
    for slot, value in scalars.items():
        if isinstance(value, float):
            builder.PrependFloat32Slot(slot, value, None)
        else:
            builder.PrependInt32Slot(slot, int(value), None)
    return int(builder.EndObject())


def _tables(builder: flatbuffers.Builder, tables: Sequence[int]) -> int:
    builder.StartVector(4, len(tables), 4)
    for table in reversed(tables):
        builder.PrependUOffsetTRelative(table)
    return int(builder.EndVector())


def _ints(builder: flatbuffers.Builder, values: Sequence[int]) -> int:
    return int(builder.CreateNumpyVector(np.array(values, np.int32)))


def _buffer(builder: flatbuffers.Builder, data: np.ndarray) -> int:
    builder.Prep(_ALIGNMENT, data.nbytes)
    vector = builder.CreateNumpyVector(np.ascontiguousarray(data).reshape(-1).view(np.uint8))
    return _table(builder, {BufferSlot.DATA: vector})


def _tensor(builder: flatbuffers.Builder, tensor: Tensor, buffer: int) -> int:
    children: dict[int, int] = {
        TensorSlot.SHAPE: _ints(builder, [abs(size) for size in tensor.shape]),
        TensorSlot.NAME: builder.CreateString(tensor.name),
    }
    if any(size < 0 for size in tensor.shape):
        children[TensorSlot.SHAPE_SIGNATURE] = _ints(builder, [max(size, -1) for size in tensor.shape])
    if tensor.scales is not None:
        scales = builder.CreateNumpyVector(tensor.scales.astype(np.float32))
        zero_points = builder.CreateNumpyVector(np.zeros(len(tensor.scales), np.int64))
        quantisation: dict[int, int] = {QuantisationSlot.SCALES: scales, QuantisationSlot.ZERO_POINTS: zero_points}
        children[TensorSlot.QUANTISATION] = _table(builder, quantisation)
    return _table(builder, children, {TensorSlot.TYPE: tensor.type, TensorSlot.BUFFER: buffer})


def _operator(builder: flatbuffers.Builder, operator: Operator, code_index: int) -> int:
    children: dict[int, int] = {
        OperatorSlot.INPUTS: _ints(builder, operator.inputs),
        OperatorSlot.OUTPUTS: _ints(builder, operator.outputs),
    }
    if operator.code in _OPTION_TYPES:
        children[OperatorSlot.OPTIONS] = _table(builder, {}, operator.options)
    options_type = _OPTION_TYPES.get(operator.code, 0)
    return _table(builder, children, {OperatorSlot.CODE_INDEX: code_index, OperatorSlot.OPTIONS_TYPE: options_type})


def _operator_code(builder: flatbuffers.Builder, code: int) -> int:
    fields: dict[int, bool | int | float] = {
        CodeSlot.ONE_BYTE_CODE: min(code, _LAST_ONE_BYTE_CODE),
        CodeSlot.VERSION: _VERSIONS.get(code, 1),
        CodeSlot.CODE: code,
    }
    return _table(builder, {}, fields)
