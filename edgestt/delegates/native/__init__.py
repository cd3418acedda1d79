"""The `native` delegate: our own C kernels."""

from edgestt.delegates.base import DelegateOptions, Program, refusal_of_own_kernels
from edgestt.delegates.native.feedforward import FeedForwardProgram
from edgestt.delegates.native.processor import best_kernel, best_worker
from edgestt.delegates.native.recurrent import NativeProgram
from edgestt.delegates.native.weights import fits_four_bit_kernels
from edgestt.delegates.packing import cached_layers
from edgestt.network.layers import Convolution, FourBitMatrix, Layer, Lstm, flattened, matrices
from edgestt.network.network import Network, StockGraph

__all__ = ["FeedForwardProgram", "NativeProgram", "best_kernel", "best_worker", "drawback", "refusal", "start"]
_HEAD_WIDTH_UNIT = 8
_CHANNELS_AT_ONCE = 32


def refusal(network: Network | StockGraph) -> str | None:
    if isinstance(network, Network) and not all(map(_has_kernels, flattened(network.layers))):
        return "its kernels need a Conformer's widths in larger multiples"
    return refusal_of_own_kernels(network, head_width_unit=_HEAD_WIDTH_UNIT)


def _has_kernels(layer: Layer) -> bool:
    if isinstance(layer, Convolution):
        return layer.width % _CHANNELS_AT_ONCE == 0
    four_bit = (matrix for matrix in matrices(layer) if isinstance(matrix, FourBitMatrix))
    return all(fits_four_bit_kernels(each.outputs, each.inputs) for each in four_bit)


def drawback(network: Network | StockGraph) -> None:
    """It has none."""


def start(network: Network, options: DelegateOptions) -> Program:
    if network.each(Lstm):
        return NativeProgram(network, cached_layers(network), options, best_kernel())
    return FeedForwardProgram(network, options, best_worker())
