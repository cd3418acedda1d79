"""The interface of a program: rows and state in, rows and state out."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from edgestt.errors import DelegateError
from edgestt.network.checks import MOST_LSTM_LAYERS, WIDEST_LAYER
from edgestt.network.layers import Dense, Lstm
from edgestt.network.network import Network, StockGraph
from edgestt.network.state import Output, State

MOST_THREADS = 64


@dataclass(frozen=True)
class GpuLimits:
    """Limits tighter than those that the driver reports; None leaves one to the driver."""

    largest_group: int | None = None
    largest_buffer_mb: float | None = None
    memory_mb: float | None = None


@dataclass(frozen=True)
class DelegateOptions:
    """`device` picks an OpenCL device by number or name. Unless `by_name`, only a real GPU will do."""

    threads: int = 1
    most_steps: int = 64
    device: str | None = None
    by_name: bool = True
    limits: GpuLimits = field(default_factory=GpuLimits)


class Program(Protocol):
    """A compiled network, shared by all streams, from any thread. All that it keeps of a stream is in the state."""

    delegate: str
    device: str

    def run(self, inputs: np.ndarray, state: State) -> Output:
        """Run one row or more; with an LSTM, at most `most_steps`. Neither argument is changed."""


def refusal_of_own_kernels(network: Network | StockGraph) -> str | None:
    """Our C and OpenCL kernels know dense layers and LSTMs."""
    if isinstance(network, StockGraph):
        return "this model's layout is not one we know, so only tflite can run it"
    for layer in network.layers:
        is_small_dense = isinstance(layer, Dense) and not layer.gelu and layer.width <= WIDEST_LAYER
        if not (is_small_dense or isinstance(layer, Lstm)):
            return "it has no kernels for attention, layer norm or GELU"
    if len(network.layers) > MOST_LSTM_LAYERS:
        return f"it runs at most {MOST_LSTM_LAYERS} layers"
    return None


def check_chunk(inputs: np.ndarray, state: State, network: Network, most_steps: int) -> None:
    """Our kernels trust these sizes."""
    steps, width = inputs.shape
    state_fits = state.recurrent.shape == network.initial_state().recurrent.shape
    if not (0 < steps <= most_steps and width == network.inputs and state_fits):
        raise DelegateError(f"inputs {inputs.shape} or state {state.recurrent.shape} do not fit the network")
