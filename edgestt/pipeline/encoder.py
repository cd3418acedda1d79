"""Run an encoder on a stream's windows."""

import contextlib
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from edgestt.families.tail import TAIL_STEP, first_row_after
from edgestt.features import logmel
from edgestt.features.frames import EncoderFrames
from edgestt.features.spectrum import with_edges
from edgestt.features.windows import LEAD, Window, WindowShape
from edgestt.network.description import describe
from edgestt.network.network import Network
from edgestt.network.state import Output, State
from edgestt.placement.fallback import FallbackProgram, HandedOverError
from edgestt.system.memory import paged_out
from edgestt.system.sealed import derived_arrays

# Each of these takes 5 to 20 MB, and a server may have dozens of streams.
_MOST_WINDOWS_AT_ONCE = 2
_MOST_BACKGROUND_RUNS = 2
_MOST_RESIDENT_MEMORIES = 4


@dataclass(frozen=True)
class Memory:
    """What one window leaves to the next: keys and values, and recent peak levels.

    A GPU that fails takes the keys and values with it. So the windows since the last fresh start are kept too, and
    the peaks from before those.
    """

    state: State | None = None
    peaks: tuple[float, ...] = ()
    windows: tuple[Window, ...] = ()
    first_peaks: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False)
class Encoder:
    """Samples to frames. It is shared by all streams, which each keep their own memory.

    With a `tail`, samples that stand alone also attend to the stored silence that would follow them.
    """

    network: Network
    program: FallbackProgram
    tail: State | None = None
    _silent_states: dict[int, State] = field(default_factory=dict)
    _resident_states: weakref.WeakSet[State] = field(default_factory=weakref.WeakSet)
    _window_turns: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(_MOST_WINDOWS_AT_ONCE))
    _background_turns: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(_MOST_BACKGROUND_RUNS))

    def __call__(self, samples: np.ndarray, start_seconds: float = 0.0) -> EncoderFrames:
        """Encode samples that stand alone."""
        output, _ = self.program.run(*self._alone(samples))
        return self._frames(output, start_seconds)

    @contextlib.contextmanager
    def running(self, samples: np.ndarray, start_seconds: float) -> Iterator[Callable[[], EncoderFrames]]:
        """The same, on the other threads. What it gives waits for the frames, and serves only within the block."""
        if not self._background_turns.acquire(blocking=False):  # Those threads are busy for other streams.
            yield lambda: self(samples, start_seconds)
            return
        try:
            with self.program.running(*self._alone(samples)) as output:
                yield lambda: self._frames(output(), start_seconds)
        finally:
            self._background_turns.release()

    def _alone(self, samples: np.ndarray) -> tuple[np.ndarray, State]:
        spare = -len(samples) % (logmel.BLOCK_SAMPLES * self.network.stride)
        patches, _ = logmel.patches(with_edges(samples, before=0, after=spare) if spare else samples)
        state = self.network.initial_state()
        if self.tail:
            state = self.tail.keeping(first_row_after(len(patches), TAIL_STEP), self.tail.cached_rows)
        return patches, state

    def _frames(self, output: Output, start_seconds: float) -> EncoderFrames:
        return EncoderFrames(output.values, start_seconds, frame_seconds=logmel.BLOCK_SECONDS * self.network.stride)

    def follow(self, window: Window, shape: WindowShape, memory: Memory) -> tuple[np.ndarray, Memory]:
        """Encode a stream's next window, and return its frames with the memory for the one after."""
        if not shape.memory:
            return self(window.samples).values, memory
        try:
            with self._window_turns:
                return self._follow(window, shape, memory)
        except HandedOverError:
            replayed = Memory(peaks=memory.first_peaks)
            for earlier in memory.windows:
                _, replayed = self._follow(earlier, shape, replayed)
            return self._follow(window, shape, replayed)

    def _follow(self, window: Window, shape: WindowShape, memory: Memory) -> tuple[np.ndarray, Memory]:
        patches, peak = logmel.patches(window.samples, memory.peaks)
        state = self.network.initial_state(use_cache=True)
        if window.position:
            patches = patches[LEAD:]
            state = replace(memory.state or self._after_silence(shape.silence), position=window.position)
        else:
            memory = Memory(peaks=memory.peaks, first_peaks=memory.peaks)
        output, _ = self.program.run(patches, state)
        stop = max(0, output.state.cached_rows - shape.after - shape.before)
        kept = output.state.keeping(max(0, stop - shape.memory), stop)
        peaks = (peak, *memory.peaks)[: shape.remembered_windows]
        windows = () if type(kept) is State else (*memory.windows, window)
        return output.values, replace(memory, state=self._stored(kept, memory.state), peaks=peaks, windows=windows)

    def _stored(self, state: State, replaced: State | None) -> State:
        """In a crowd, keys and values wait for the next window in a file. A GPU keeps its own."""
        if type(state) is not State:
            return state
        if replaced in self._resident_states or len(self._resident_states) < _MOST_RESIDENT_MEMORIES:
            self._resident_states.add(state)
            return state
        return replace(state, kv_cache=paged_out(state.kv_cache or ()))

    def _after_silence(self, blocks: int) -> State:
        """Digital silence has the same spectra at any level, so all streams start from one cached encoding of it."""
        state = self.network.initial_state(use_cache=True)

        def encode() -> Sequence[np.ndarray]:
            patches, _ = logmel.patches(np.zeros(blocks * logmel.BLOCK_SAMPLES, np.float32))
            return self.program.run(patches, state)[0].state.on_host().kv_cache or ()

        if blocks and blocks not in self._silent_states:
            kind, settings = f"silence-{self.program.program.delegate}", f"{blocks} {describe(self.network)[0]}"
            kv_cache = derived_arrays([*self.network.sources, Path(__file__)], kind, encode, settings)
            self._silent_states[blocks] = replace(state, kv_cache=tuple(kv_cache))
        return self._silent_states.get(blocks, state)
