"""The `native` delegate: our own C kernels."""

from edgestt.delegates.base import DelegateOptions, Program, refusal_of_own_kernels
from edgestt.delegates.native.feedforward import FeedForwardProgram
from edgestt.delegates.native.processor import best_kernel, best_worker
from edgestt.delegates.native.recurrent import NativeProgram
from edgestt.delegates.native.weights import fits_four_bit_kernels
from edgestt.delegates.packing import cached_layers
from edgestt.network.layers import Convolution, Dense, FourBitMatrix, Glu, Lstm, flattened, matrices
from edgestt.network.network import Network, StockGraph

__all__ = ["FeedForwardProgram", "NativeProgram", "best_kernel", "best_worker", "drawback", "refusal", "start"]
_HEAD_WIDTH_UNIT = 8
_CHANNELS_AT_ONCE = 32


def refusal(network: Network | StockGraph) -> str | None:
    if isinstance(network, Network) and not _has_kernels(network):
        return "its kernels need a Conformer's widths in larger multiples"
    return refusal_of_own_kernels(network, head_width_unit=_HEAD_WIDTH_UNIT)


def _has_kernels(network: Network) -> bool:
    layers = list(flattened(network.layers))
    widths = [layer.width for layer in network.each(Convolution)]
    for before, layer in zip([None, *layers], layers, strict=False):
        if isinstance(layer, Glu):
            widths.append(before.width // 2 if isinstance(before, Dense) else 1)
    four_bit = (matrix for layer in layers for matrix in matrices(layer) if isinstance(matrix, FourBitMatrix))
    return all(width % _CHANNELS_AT_ONCE == 0 for width in widths) and all(
        fits_four_bit_kernels(each.outputs, each.inputs) for each in four_bit
    )


def drawback(network: Network | StockGraph) -> None:
    """It has none."""


def start(network: Network, options: DelegateOptions) -> Program:
    if network.each(Lstm):
        return NativeProgram(network, cached_layers(network), options, best_kernel())
    return FeedForwardProgram(network, options, best_worker())
