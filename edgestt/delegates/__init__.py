"""Delegates compile networks into programs. Each is a module in NAMES, with `refusal`, `drawback` and `start`."""

import importlib

from edgestt.delegates.base import DelegateOptions, Program
from edgestt.errors import DelegateError
from edgestt.network.network import Network, StockGraph

NAMES = ("tflite", "native", "opencl")
GPU = "opencl"


def refusal(delegate: str, network: Network | StockGraph) -> str | None:
    """Why the delegate cannot run such a network on any machine, or None if it can."""
    reason: str | None = importlib.import_module(f"{__name__}.{delegate}").refusal(network)
    return reason


def drawback(delegate: str, network: Network | StockGraph) -> str | None:
    """Why the delegate would run this network badly on this machine. `auto` then tries it last."""
    reason: str | None = importlib.import_module(f"{__name__}.{delegate}").drawback(network)
    return reason


def start_program(delegate: str, network: Network | StockGraph, options: DelegateOptions) -> Program:
    if reason := refusal(delegate, network):
        raise DelegateError(reason)
    program: Program = importlib.import_module(f"{__name__}.{delegate}").start(network, options)
    return program
