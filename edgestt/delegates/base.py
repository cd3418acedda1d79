"""The interface of a program: rows and state in, rows and state out."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

import numpy as np

from edgestt.errors import DelegateError
from edgestt.network.checks import WIDEST_LAYER
from edgestt.network.layers import (
    Attention,
    AveragePairs,
    Convolution,
    CrossAttention,
    Dense,
    Glu,
    Lstm,
    Positions,
    Regroup,
    flattened,
    is_conformers,
)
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
    """`device` picks an OpenCL device by number or name. Unless `by_name`, only a real GPU will do.

    `most_steps` bounds the rows of an LSTM's call, and `most_frames` an encoder's, with those that it remembers.
    Programs that are started with the same options share a device's `sessions`, and so its memory limit. They share
    the helper threads in `pools` too, so that no more threads are busy than were asked for.
    """

    threads: int = 1
    most_steps: int = 64
    most_frames: int = 64
    device: str | None = None
    by_name: bool = True
    limits: GpuLimits = field(default_factory=GpuLimits)
    sessions: dict[int, Any] = field(default_factory=dict)
    pools: dict[int, Any] = field(default_factory=dict)


class Program(Protocol):
    """A compiled network, shared by all streams, from any thread. All that it keeps of a stream is in the state."""

    delegate: str
    device: str

    def run(self, inputs: np.ndarray, state: State) -> Output:
        """Run one row or more; with an LSTM, at most `most_steps`. Neither argument is changed."""


Running = AbstractContextManager[Callable[[], Output]]


@runtime_checkable
class BackgroundProgram(Protocol):
    """A program whose other threads can work while the caller does something else."""

    def running(self, inputs: np.ndarray, state: State) -> Running:
        """As `run`. Within the `with` block, what it gives waits for the output. Leaving first cancels the work."""


def refusal_of_own_kernels(network: Network | StockGraph, head_width_unit: int) -> str | None:
    """What neither our C kernels nor our OpenCL ones can run."""
    if isinstance(network, StockGraph):
        return "this model's layout is not one we know, so only tflite can run it"
    if network.each(Lstm):
        for layer in network.layers:
            is_small_dense = isinstance(layer, Dense) and not layer.gelu and layer.width <= WIDEST_LAYER
            if not (is_small_dense or isinstance(layer, Lstm)):
                return "beside an LSTM, it has no kernels for layer norm or GELU"
        return None
    if network.stride > 1 and any(layer.width % 2 for layer in network.each(Dense)):
        return "where pairs are averaged, its kernels need even widths"
    width, rows_size = network.inputs, network.stride * network.inputs  # For the fewest rows that a call may bring.
    whole_rows = network.stride
    for layer in flattened(network.layers):
        if isinstance(layer, Dense):
            rows_size, width = rows_size // width * layer.width, layer.width
        elif isinstance(layer, Regroup):
            width = layer.width
        elif isinstance(layer, Glu):
            rows_size, width = rows_size // 2, width // 2
        elif isinstance(layer, Convolution):
            if rows_size % (width * layer.bands * layer.stride):
                return "a convolution's frames do not fit its rows"
            rows_size, width = rows_size // width // layer.stride**2 * layer.width, layer.width
        needs_whole_rows = isinstance(layer, Attention | CrossAttention | Positions | AveragePairs)
        if rows_size % width or (needs_whole_rows and rows_size != whole_rows * width):
            return "its layers change the number of rows"
        if isinstance(layer, AveragePairs):
            rows_size, whole_rows = rows_size // 2, whole_rows // 2
        if isinstance(layer, Attention | CrossAttention) and width // layer.heads % head_width_unit:
            return f"its kernels need attention heads whose width is a multiple of {head_width_unit}"
    return None


def refusal_of_conformers(network: Network | StockGraph) -> str | None:
    if isinstance(network, Network) and any(map(is_conformers, flattened(network.layers))):
        return "only native has kernels for a Conformer's convolutions, relative positions and 4-bit weights"
    return None


def check_rows(inputs: np.ndarray, network: Network) -> None:
    if not (inputs.ndim == 2 and len(inputs) and inputs.shape[1] == network.inputs):
        raise DelegateError(f"inputs {inputs.shape} do not fit the network")
    if len(inputs) > network.most_rows:
        raise DelegateError(f"the network's positions reach over {network.most_rows} rows, not {len(inputs)}")
    if len(inputs) % network.stride:
        raise DelegateError(f"the network averages pairs, and is given {len(inputs)} rows")


def position_rows(network: Network, state: State, rows: int) -> np.ndarray:
    """The rows of the network's table of positions, if it has one, for a call."""
    for layer in network.positions:
        if state.position + rows > len(layer.table):
            raise DelegateError(f"the network has only {len(layer.table)} positions")
        return np.asarray(layer.table[state.position : state.position + rows])
    return np.empty(0, np.float32)


def check_chunk(inputs: np.ndarray, state: State, network: Network, most_steps: int) -> None:
    """Our kernels trust these sizes."""
    steps, width = inputs.shape
    state_fits = state.recurrent.shape == network.initial_state().recurrent.shape
    if not (0 < steps <= most_steps and width == network.inputs and state_fits):
        raise DelegateError(f"inputs {inputs.shape} or state {state.recurrent.shape} do not fit the network")
