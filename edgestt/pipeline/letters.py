"""The first pass's networks: samples at the model's rate in, each frame's probabilities of the letters out."""

import copy
import time
from collections.abc import Iterator

import numpy as np

from edgestt.delegates.base import Program
from edgestt.network.reference import softmax
from edgestt.network.state import State
from edgestt.pipeline.clock import Clock
from edgestt.pipeline.features import FeatureStream
from edgestt.pipeline.placement import Placement


class AcousticRunner:
    """Runs the acoustic network for one stream, and notes how long it took and where."""

    def __init__(self, placement: Placement, clock: Clock) -> None:
        self.placement = placement
        self.clock = clock
        self._used: dict[str, Program] = {}

    @property
    def programs(self) -> list[Program]:
        """Each that has run, in order; before any has, the one that will."""
        return list(self._used.values()) or [self.placement.main_program]

    def run(self, steps: np.ndarray, state: State) -> tuple[np.ndarray, State]:
        """Return probabilities [frames, labels + 1], and the new state."""
        placement, parts = self.placement, []
        for start in range(0, len(steps), placement.most_steps):
            started = time.perf_counter()
            output, program = placement.acoustic.run(steps[start : start + placement.most_steps], state)
            parts.append(softmax(output.values.reshape(-1, len(placement.model.alphabet.labels) + 1)))
            self.clock.stages["acoustic"] += output.kernel_seconds or time.perf_counter() - started
            self.clock.stages["transfer"] += output.transfer_seconds
            self._used[program.delegate] = program
            state = output.state
        return np.concatenate(parts), state


class LetterStream:
    """One stream's probabilities, chunk by chunk. A shallow copy goes on by itself."""

    def __init__(self, features: FeatureStream, runner: AcousticRunner, state: State, clock: Clock) -> None:
        self._features = features
        self._runner = runner
        self._state = state
        self._clock = clock

    def __copy__(self) -> "LetterStream":
        return LetterStream(copy.copy(self._features), self._runner, self._state, self._clock)

    def push(self, samples: np.ndarray) -> Iterator[np.ndarray]:
        return self._run(self._features.push(samples))

    def finish(self) -> Iterator[np.ndarray]:
        return self._run(self._features.finish())

    def ahead(self) -> np.ndarray | None:
        """Provisional probabilities for the audio that the last window held past its chunk."""
        steps = self._features.ahead()
        return self._runner.run(steps, self._state)[0] if len(steps) else None

    def _run(self, chunks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
        while True:
            with self._clock.timing("frontend"):
                steps = next(chunks, None)
            if steps is None:
                return
            probabilities, self._state = self._runner.run(steps, self._state)
            yield probabilities
