"""A model put on a board: its front end, and the delegate that runs its layers, with the next one in reserve."""

import contextlib
import copy
import functools
import logging
import threading
import time
from collections.abc import Iterator

import numpy as np

from edgestt.delegates import NAMES, start_delegate
from edgestt.delegates.base import MOST_THREADS, Delegate, DelegateOptions, Output, softmax
from edgestt.errors import ConfigError, DelegateError
from edgestt.families.model import Model
from edgestt.features.base import FrontEnd
from edgestt.pipeline.board import PREFERRED, RULED_OUT, Board
from edgestt.pipeline.tuning import saved_tuning
from edgestt.results import STAGES
from edgestt.system import host

AUTO = "auto"

_log = logging.getLogger(__name__)


class Clock:
    """One stream's seconds of work: in each stage, and in all."""

    def __init__(self) -> None:
        self.stages = dict.fromkeys(STAGES, 0.0)
        self.total = 0.0

    @contextlib.contextmanager
    def timing(self, stage: str | None = None) -> Iterator[None]:
        """Add the block's time to a stage, or with none to the total."""
        started = time.perf_counter()
        try:
            yield
        finally:
            if stage:
                self.stages[stage] += time.perf_counter() - started
            else:
                self.total += time.perf_counter() - started


class Acoustics:
    """`reason` says why its delegate was chosen."""

    def __init__(
        self, model: Model, board: Board, delegate: str = AUTO, threads: int | None = None, device: str | None = None
    ) -> None:
        if delegate not in (AUTO, *NAMES):
            raise ConfigError(f"no delegate is called {delegate!r}; choose {AUTO}, {', '.join(NAMES)}")
        if threads is not None and not 1 <= threads <= MOST_THREADS:
            raise ConfigError(f"the thread count is {threads}; 1 to {MOST_THREADS} are supported")
        if device is not None and delegate not in (AUTO, "opencl"):
            raise ConfigError(f"an OpenCL device is named, but the delegate is {delegate}")
        self.model, self.board = model, board
        self._by_name = delegate != AUTO or device is not None
        tuning = None if self._by_name else saved_tuning(board.name, model)
        if self._by_name:
            self._waiting = {"opencl" if device is not None else delegate: "it was asked for by name"}
        elif not model.layers:
            self._waiting = {"tflite": "no other can run this model's layout"}
        else:
            self._waiting = {tuning.delegate: "`edgestt bench --save` found it fastest"} if tuning else {}
            for choice in (each for each in board.delegates if each.use == PREFERRED):
                self._waiting.setdefault(choice.name, choice.reason)

        self.threads = threads or min(tuning.threads if tuning else board.threads, host.cores())
        most_steps = max(self.chunk_steps(live=False), self.chunk_steps(live=True))
        device = tuning.device if tuning else device
        self._options = DelegateOptions(self.threads, most_steps, device, self._by_name, board.gpu_limits)
        self._lock = threading.Lock()
        self._start_next([])

    @functools.cached_property
    def front_end(self) -> FrontEnd:
        return self.model.front_end.start(self.threads)

    def chunk_steps(self, live: bool) -> int:
        seconds = self.board.live_chunk_seconds if live else self.board.chunk_seconds
        return self.model.front_end.chunk_steps(live, max(1, round(seconds / self.model.front_end.step_seconds)))

    def _start_next(self, failures: list[str]) -> None:
        for name in list(self._waiting):
            self.reason = self._waiting.pop(name)
            try:
                if (choice := self.board.choice(name)).use == RULED_OUT:
                    raise DelegateError(f"the {self.board.name} profile rules it out: {choice.reason}")
                self.delegate = start_delegate(name, self.model, self._options)
            except DelegateError as error:
                failures.append(f"{name}: {error}")
                continue
            if failures:
                _log.warning("%s; using %s instead", "; ".join(failures), name)
            return
        raise DelegateError("; ".join(failures))

    def run(self, features: np.ndarray, state: np.ndarray) -> tuple[Output, Delegate]:
        """Every delegate takes the same state, so the next one can run the chunk on which this one failed."""
        while True:
            delegate = self.delegate
            try:
                return delegate.run(features, state), delegate
            except DelegateError as error:
                with self._lock:
                    if self.delegate is delegate:
                        self._start_next([f"{delegate.name} failed while running: {error}"])

    def stream(self, live: bool, clock: Clock) -> "AcousticStream":
        return AcousticStream(self, live, self._options.most_steps, clock)


class AcousticStream:
    """Samples at the model's rate in, chunks of probabilities [frames, labels + 1] out."""

    def __init__(self, acoustics: Acoustics, live: bool, most_steps: int, clock: Clock) -> None:
        self._acoustics = acoustics
        self._features = acoustics.front_end.stream(live, acoustics.chunk_steps(live))
        self._state = acoustics.delegate.initial_state()
        self._most_steps = most_steps
        self._clock = clock
        self._devices: dict[str, str] = {}

    def whereabouts(self) -> tuple[str, str]:
        """The delegate that ran last, and every device that has run."""
        used = self._devices or {self._acoustics.delegate.name: self._acoustics.delegate.device}
        return list(used)[-1], ", then ".join(used.values())

    def push(self, samples: np.ndarray) -> Iterator[np.ndarray]:
        return self._run(self._features.push(samples))

    def finish(self) -> Iterator[np.ndarray]:
        return self._run(self._features.finish())

    def preview(self) -> Iterator[np.ndarray]:
        """What `finish` would give now, without ending the stream."""
        twin = copy.copy(self)
        twin._features = copy.copy(self._features)
        return twin.finish()

    def _run(self, chunks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
        while True:
            with self._clock.timing("frontend"):
                chunk = next(chunks, None)
            if chunk is None:
                return
            for start in range(0, len(chunk), self._most_steps):
                yield self._probabilities(chunk[start : start + self._most_steps])

    def _probabilities(self, features: np.ndarray) -> np.ndarray:
        started = time.perf_counter()
        output, delegate = self._acoustics.run(features, self._state)
        probabilities = softmax(output.scores.reshape(-1, len(self._acoustics.model.alphabet.labels) + 1))
        self._clock.stages["acoustic"] += output.kernel_seconds or time.perf_counter() - started
        self._clock.stages["transfer"] += output.transfer_seconds
        self._state, self._devices[delegate.name] = output.state, delegate.device
        return probabilities
