"""The numbers that TFLite's published schema gives its operators, and the slots of its tables' fields."""

from enum import IntEnum

import numpy as np

FILE_IDENTIFIER = b"TFL3"
SCHEMA_VERSION = 3

FLOAT32, INT32, UINT8, STRING, INT8 = 0, 2, 3, 5, 9
INT4 = 17  # Two weights to a byte, which NumPy has no name for.
DTYPES: dict[int, np.dtype] = {
    FLOAT32: np.dtype("<f4"),
    INT32: np.dtype("<i4"),
    UINT8: np.dtype("u1"),
    INT8: np.dtype("i1"),
}
TYPE_CODES = {dtype: code for code, dtype in DTYPES.items()}


class Op(IntEnum):
    """The builtin operators that we write or look for."""

    ADD = 0
    CONCATENATION = 2
    FULLY_CONNECTED = 9
    LOGISTIC = 14
    MUL = 18
    RELU = 19
    RESHAPE = 22
    SOFTMAX = 25
    TANH = 28
    CUSTOM = 32
    TRANSPOSE = 39
    MEAN = 40
    SUB = 41
    SQUEEZE = 43
    STRIDED_SLICE = 45
    SPLIT = 49
    MINIMUM = 57
    SLICE = 65
    RSQRT = 76
    PACK = 83
    UNPACK = 88
    SQUARE = 92
    BATCH_MATMUL = 126
    GELU = 150


class ModelSlot(IntEnum):
    VERSION = 0
    OPERATOR_CODES = 1
    SUBGRAPHS = 2
    BUFFERS = 4


class SubgraphSlot(IntEnum):
    TENSORS = 0
    INPUTS = 1
    OUTPUTS = 2
    OPERATORS = 3


class TensorSlot(IntEnum):
    SHAPE = 0
    TYPE = 1
    BUFFER = 2
    NAME = 3
    QUANTISATION = 4
    SHAPE_SIGNATURE = 7


class QuantisationSlot(IntEnum):
    SCALES = 2
    ZERO_POINTS = 3


class BufferSlot(IntEnum):
    DATA = 0


class OperatorSlot(IntEnum):
    CODE_INDEX = 0
    INPUTS = 1
    OUTPUTS = 2
    OPTIONS_TYPE = 3
    OPTIONS = 4
    CUSTOM_OPTIONS = 5


class CodeSlot(IntEnum):
    ONE_BYTE_CODE = 0
    VERSION = 2
    CODE = 3


class Option:
    """Slots in the operators' own tables of options."""

    FUSED_ACTIVATION = 0  # FULLY_CONNECTED and ADD
    ASYMMETRIC_INPUTS = 3  # FULLY_CONNECTED
    AXIS = 0  # CONCATENATION
    BETA = 0  # SOFTMAX
    KEEP_DIMENSIONS = 0  # MEAN
    PARTS = 0  # SPLIT
    TRANSPOSE_SECOND = 1  # BATCH_MATMUL
    APPROXIMATE = 0  # GELU
