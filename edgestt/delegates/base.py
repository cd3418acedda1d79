"""The interface of a delegate: chunk and state in, scores and state out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from edgestt.errors import DelegateError
from edgestt.network.layers import Layer, zero_state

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


@dataclass(frozen=True)
class Output:
    """`scores` [steps, outputs] come before the softmax. A device with its own clock gives the two times."""

    scores: np.ndarray
    state: np.ndarray
    kernel_seconds: float | None = None
    transfer_seconds: float = 0.0


class Delegate(Protocol):
    """Shared by all streams, from any thread. It keeps nothing of a stream that `state` does not hold."""

    name: str
    device: str

    def initial_state(self) -> np.ndarray: ...

    def run(self, features: np.ndarray, state: np.ndarray) -> Output:
        """Run 1 to `most_steps` rows of features. Neither argument is changed."""


def check_chunk(features: np.ndarray, state: np.ndarray, layers: Sequence[Layer], most_steps: int) -> None:
    """Our kernels trust these sizes."""
    steps, inputs = features.shape
    if not 0 < steps <= most_steps or inputs != layers[0].matrix.inputs or state.shape != zero_state(layers).shape:
        raise DelegateError(f"features {features.shape} or state {state.shape} do not fit the model")


def softmax(scores: np.ndarray) -> np.ndarray:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))
