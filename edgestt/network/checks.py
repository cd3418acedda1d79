"""Networks come from files that we do not trust. Refuse any that would lead a kernel out of bounds."""

import weakref
from collections.abc import Sequence

import numpy as np

from edgestt.errors import ModelError, naming
from edgestt.network.layers import (
    FOUR_BIT_UNIT,
    GATES,
    Attention,
    AveragePairs,
    Convolution,
    CrossAttention,
    Dense,
    FourBitMatrix,
    Glu,
    Layer,
    Lstm,
    Matrix,
    Norm,
    Positions,
    Regroup,
    Residual,
    flattened,
    is_conformers,
)

MOST_LSTM_LAYERS = 32  # In a network that has an LSTM.
MOST_LAYERS = 1024
WIDEST_LAYER = 8192
MOST_OUTPUTS = 65_536

# Networks are made from one another's blocks. Each of those is checked once, for this width.
_checked_blocks: weakref.WeakKeyDictionary[Residual, int] = weakref.WeakKeyDictionary()


def check_layers(layers: Sequence[Layer], inputs: int) -> int:
    """Return the width of their output."""
    opened = list(flattened(layers))
    is_recurrent = any(isinstance(layer, Lstm) for layer in opened)
    most = MOST_LSTM_LAYERS if is_recurrent else MOST_LAYERS
    if not 0 < len(opened) <= most:
        raise ModelError(f"it has {len(opened)} layers; 1 to {most} are supported")
    if is_recurrent and not all(isinstance(layer, Dense | Lstm | Norm) for layer in layers):
        raise ModelError("only dense layers and norms can stand beside an LSTM")
    _require(not (is_recurrent and any(map(is_conformers, opened))), "a Conformer's layers cannot stand beside an LSTM")
    if sum(isinstance(layer, Positions) for layer in opened) > 1:
        raise ModelError("it has more than one table of positions")
    _check_pooling(opened)
    return _check_chain(layers, inputs)


def _check_pooling(opened: list[Layer]) -> None:
    """Positions and a cache's length are counted in input rows, and cross-attention has a row for each token."""
    pools = [at for at, layer in enumerate(opened) if isinstance(layer, AveragePairs)]
    if pools:
        before, after = opened[: pools[0]], opened[pools[0] + 1 :]
        _require(any(isinstance(layer, Attention) for layer in before), "it averages pairs before any attention")
        _require(
            all(isinstance(each, Dense | Norm) or (isinstance(each, Attention) and not each.causal) for each in after),
            "only dense layers, norms and attention that is not causal can follow the averaging of pairs",
        )


def _check_chain(layers: Sequence[Layer], width: int) -> int:
    for number, layer in enumerate(layers, 1):
        if isinstance(layer, Residual) and _checked_blocks.get(layer) == width:
            continue
        with naming(f"layer {number}", ModelError):
            _require(type(width) is int and 1 <= width <= WIDEST_LAYER, f"1 to {WIDEST_LAYER} inputs are supported")
            width = _check_layer(layer, width)
        if isinstance(layer, Residual):
            _checked_blocks[layer] = width
    return width


def _check_layer(layer: Layer, inputs: int) -> int:
    match layer:
        case Dense():
            return _check_dense(layer, inputs)
        case Lstm():
            _check_matrix(layer.matrix, inputs)
            _require(layer.matrix.outputs % GATES == 0, "its rows are not four gates")
            _check_matrix(layer.recurrent, layer.matrix.outputs // GATES)
            _require(layer.recurrent.outputs == layer.matrix.outputs, "its two matrices do not fit together")
            _require(layer.width <= WIDEST_LAYER, f"at most {WIDEST_LAYER} cells are supported")
            _require(not layer.residual or layer.width == inputs, "it is residual, but changes the width")
            _check_floats(layer.bias, (layer.matrix.outputs,))
            return layer.width
        case Norm():
            _check_floats(layer.gain, (inputs,))
            _check_floats(layer.shift, (inputs,))
        case Attention():
            _check_attention([layer.query, layer.key, layer.value, layer.output], layer.heads, inputs)
            if relative := layer.relative:
                distances = 2 * relative.most_rows - 1
                _require(not layer.causal and 0 < distances < WIDEST_LAYER, "its relative positions do not fit")
                _check_floats(relative.keys, (layer.heads, distances, inputs // layer.heads))
                _check_floats(relative.bias, (layer.heads, distances))
        case Convolution():
            return _check_convolution(layer, inputs)
        case Glu():
            _require(inputs % 2 == 0, "its gates are not half of its inputs")
            return inputs // 2
        case CrossAttention():
            _check_attention([layer.query, layer.output], layer.heads, inputs)
        case Positions():
            _check_floats(layer.table, (len(layer.table), inputs))
        case Regroup():
            _require(type(layer.width) is int and layer.width > 0, "its width is not a positive number")
            _require(inputs % layer.width == 0 or layer.width % inputs == 0, f"it cannot cut rows of {inputs}")
            return layer.width
        case AveragePairs():
            pass
        case Residual():
            regroups = any(
                isinstance(each, Regroup | AveragePairs) or (isinstance(each, Convolution) and each.stride > 1)
                for each in layer.layers
            )
            _require(not regroups, "it is residual, but regroups")
            _require(_check_chain(layer.layers, inputs) == inputs, "it is residual, but changes the width")
        case _:
            raise ModelError("it is not a layer")
    return inputs


def _check_dense(layer: Dense, inputs: int) -> int:
    _check_matrix(layer.matrix, inputs)
    _check_floats(layer.bias, (layer.width,))
    _require(layer.cap is None or 0 < layer.cap < np.inf, f"its cap is {layer.cap}, not a positive number")
    _require(layer.cap is None or not layer.gelu, "it has both a cap and a GELU")
    return layer.width


def _check_convolution(layer: Convolution, inputs: int) -> int:
    times, bands, _ = layer.weights.shape
    _check_floats(layer.weights, (times, bands, layer.width))
    _check_floats(layer.bias, (layer.width,))
    _require(times % 2 == bands % 2 == 1 and inputs in (1, layer.width), "its kernel does not fit")
    is_whole = type(layer.bands) is int and type(layer.stride) is int and 0 < layer.bands <= WIDEST_LAYER
    _require(is_whole and layer.stride in (1, 2) and layer.bands % layer.stride == 0, "its stride does not fit")
    return layer.width


def _check_attention(parts: list[Dense], heads: int, inputs: int) -> None:
    _require(type(heads) is int and heads > 0 and inputs % heads == 0, f"{heads} heads do not divide {inputs}")
    _require(len({type(part.matrix) for part in parts}) == 1, "its attention's matrices differ in their bits")
    for part in parts:
        _require(_check_dense(part, inputs) == inputs, "its attention changes the width")


def _check_matrix(matrix: Matrix, inputs: int) -> None:
    if isinstance(matrix, FourBitMatrix):
        _require(matrix.weights.ndim == 2 and matrix.weights.dtype == np.uint8, "its weights are not packed codes")
        _require(matrix.inputs % FOUR_BIT_UNIT == 0, f"its inputs are not a multiple of {FOUR_BIT_UNIT}")
        _check_floats(matrix.totals, (matrix.outputs,))
    else:
        _require(matrix.weights.ndim == 2 and matrix.weights.dtype == np.int8, "its weights are not an int8 matrix")
    _require(matrix.inputs == inputs, f"its sizes do not fit: it reads {matrix.inputs} values, and is given {inputs}")
    _require(1 <= matrix.outputs <= MOST_OUTPUTS, f"1 to {MOST_OUTPUTS} outputs are supported")
    _check_floats(matrix.scales, (matrix.outputs,))
    _require(matrix.scales.min() > 0, "its scales are damaged")


def _check_floats(values: np.ndarray, shape: tuple[int, ...]) -> None:
    _require(values.shape == shape and values.dtype == np.float32, f"its sizes do not fit: expected floats {shape}")
    _require(bool(np.isfinite(values).all()), "its values are damaged")


def _require(condition: bool, complaint: str) -> None:
    if not condition:
        raise ModelError(complaint)
