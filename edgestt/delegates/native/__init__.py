"""The `native` delegate: our own C kernels."""

from edgestt.delegates.base import DelegateOptions, Program, refusal_of_own_kernels
from edgestt.delegates.native.feedforward import FeedForwardProgram
from edgestt.delegates.native.processor import best_kernel, best_worker
from edgestt.delegates.native.recurrent import NativeProgram
from edgestt.delegates.packing import cached_layers
from edgestt.network.layers import Lstm
from edgestt.network.network import Network, StockGraph

__all__ = ["FeedForwardProgram", "NativeProgram", "best_kernel", "best_worker", "drawback", "refusal", "start"]
_HEAD_WIDTH_UNIT = 8


def refusal(network: Network | StockGraph) -> str | None:
    return refusal_of_own_kernels(network, head_width_unit=_HEAD_WIDTH_UNIT)


def drawback(network: Network | StockGraph) -> None:
    """It has none."""


def start(network: Network, options: DelegateOptions) -> Program:
    if network.each(Lstm):
        return NativeProgram(network, cached_layers(network), options, best_kernel())
    return FeedForwardProgram(network, options, best_worker())
