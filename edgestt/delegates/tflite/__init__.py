"""The `tflite` delegate: networks rebuilt as graphs for the TFLite interpreter."""

from edgestt.delegates.base import DelegateOptions, Program
from edgestt.delegates.tflite.feedforward import FeedForwardProgram
from edgestt.delegates.tflite.recurrent import RecurrentProgram
from edgestt.delegates.tflite.stock import StockProgram
from edgestt.network.layers import Lstm
from edgestt.network.network import Network, StockGraph


def refusal(network: Network | StockGraph) -> None:
    """It runs every kind of network."""


def start(network: Network | StockGraph, options: DelegateOptions) -> Program:
    if isinstance(network, StockGraph):
        return StockProgram(network, options.threads)
    if network.each(Lstm):
        return RecurrentProgram(network, options.threads)
    return FeedForwardProgram(network, options.threads)
