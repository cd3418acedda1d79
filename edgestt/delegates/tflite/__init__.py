"""The `tflite` delegate: networks rebuilt as graphs for the TFLite interpreter."""

from edgestt.delegates.base import DelegateOptions, Program, refusal_of_conformers
from edgestt.network.layers import Lstm
from edgestt.network.network import Network, StockGraph

_MOST_COPIED_WEIGHTS = 60e6


def refusal(network: Network | StockGraph) -> str | None:
    return refusal_of_conformers(network)


def drawback(network: Network | StockGraph) -> str | None:
    if isinstance(network, StockGraph) or network.each(Lstm):
        return None
    if network.weight_count > _MOST_COPIED_WEIGHTS:
        return "it copies the weights, which takes much memory"
    from edgestt.tflite.interpreter import has_xnnpack

    return None if has_xnnpack() else "this interpreter has no XNNPACK"


def start(network: Network | StockGraph, options: DelegateOptions) -> Program:
    from edgestt.delegates.tflite.feedforward import FeedForwardProgram
    from edgestt.delegates.tflite.recurrent import RecurrentProgram
    from edgestt.delegates.tflite.stock import StockProgram

    if isinstance(network, StockGraph):
        return StockProgram(network, options.threads)
    if network.each(Lstm):
        return RecurrentProgram(network, options.threads)
    return FeedForwardProgram(network, options.threads)
