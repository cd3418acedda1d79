"""What the rest of the pipeline knows of a front end."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np


@dataclass(frozen=True)
class Cost:
    """Counted work for one second of audio."""

    integer_multiply_adds: float = 0.0
    float_multiply_adds: float = 0.0
    weight_bytes: float = 0.0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.integer_multiply_adds + other.integer_multiply_adds,
            self.float_multiply_adds + other.float_multiply_adds,
            self.weight_bytes + other.weight_bytes,
        )


class FeatureStream(Protocol):
    """Yields chunks [steps, width], whose sizes and values do not depend on how the samples were cut.

    A shallow copy goes on by itself.
    """

    def push(self, samples: np.ndarray) -> Iterator[np.ndarray]: ...

    def finish(self) -> Iterator[np.ndarray]: ...


class FrontEnd(Protocol):
    """A front end ready to run, shared by all streams."""

    @property
    def device(self) -> str: ...

    def stream(self, live: bool, chunk_steps: int) -> FeatureStream: ...


class FrontEndSpec(Protocol):
    """A front end as a model describes it."""

    @property
    def sample_rate(self) -> int: ...

    @property
    def width(self) -> int: ...

    @property
    def step_seconds(self) -> float: ...

    @property
    def frames_per_step(self) -> int: ...

    def start(self, threads: int) -> FrontEnd: ...

    def chunk_steps(self, live: bool, wished: int) -> int:
        """The steps in a chunk: those wished for, unless the model was trained on chunks of its own."""

    def cost(self, live: bool) -> Cost: ...
