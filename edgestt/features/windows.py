"""Cut a stream of samples into the overlapping windows that the encoder sees."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from edgestt.features.logmel import FRAME_SAMPLES

FRAMES_PER_STEP = 2  # The LSTM takes one step per two encoder frames.
SHORTEST_WINDOW = 100  # Whisper's features decay in windows under two seconds.
TAIL = 12  # Frames of silence after the audio, in which the LSTM finishes the last word.
LEAD = 2  # A window that follows on from remembered frames brings this many more, so that its spectra have no edge.
LONGEST_RUN = 700  # The encoder's positions are finite, so its memory starts afresh after so many frames.
RESTART = 100  # A fresh start encodes this many of the remembered frames again.


@dataclass(frozen=True)
class WindowShape:
    """In frames of 20 ms. The chunk's frames are kept; the others give the encoder its context.

    The `memory` frames lie before the window. They are not encoded again: attention reads their keys and values.
    """

    before: int
    chunk: int
    after: int
    memory: int = 0

    @property
    def frames(self) -> int:
        return self.before + self.chunk + self.after

    def cycle(self) -> list[tuple[int, int]]:
        """In a long stream, each window's frames and remembered frames, from one fresh start to the next."""
        first = self.frames + min(self.memory, RESTART)
        ends = range(first + self.chunk, LONGEST_RUN + 1, self.chunk) if self.memory else ()
        return [(first, 0), *((self.frames, min(self.memory, end - self.frames)) for end in ends)]


@dataclass(frozen=True)
class Window:
    """The samples to encode, and the range of their frames that is new.

    `position` is the first frame's, counted from where the encoder last started afresh. If it is not 0, the samples
    begin LEAD frames early.
    """

    samples: np.ndarray
    start: int
    stop: int
    position: int


class Windower:
    """Positions count frames from the stream's start; before it and after its end lies silence."""

    def __init__(self, shape: WindowShape, look_ahead: int) -> None:
        self.shape = shape
        self._look_ahead = look_ahead
        self._held = np.empty(0, np.float32)
        self._held_from = 0
        self._done = 0
        self._run_from = 0

    def push(self, samples: np.ndarray) -> Iterator[Window]:
        self._held = np.concatenate([self._held, samples])
        while self._held_from + len(self._held) // FRAME_SAMPLES >= self._done + self.shape.chunk + self.shape.after:
            yield self._advance(self.shape.chunk, self.shape.after)

    def finish(self) -> Iterator[Window]:
        if len(self._held):
            remaining = self._held_from - (-len(self._held) // FRAME_SAMPLES) + TAIL - self._done
            yield self._advance(remaining + -remaining % FRAMES_PER_STEP, self._look_ahead)

    def _advance(self, frames: int, after: int) -> Window:
        window = self._cut(frames, after)
        self._done += frames
        keep_from = max(0, self._done - self.shape.before - max(RESTART, SHORTEST_WINDOW))
        self._held = self._held[(keep_from - self._held_from) * FRAME_SAMPLES :]
        self._held_from = keep_from
        return window

    def _cut(self, frames: int, after: int) -> Window:
        begin, end = self._done - self.shape.before, self._done + frames + after
        follows_on = self.shape.memory and begin > 0 and end - self._run_from <= LONGEST_RUN
        if not follows_on:
            begin -= min(self.shape.memory, RESTART)
            begin = self._run_from = min(max(0, begin), end - SHORTEST_WINDOW)
        span = (begin - LEAD if follows_on else begin, end)
        first, last = ((position - self._held_from) * FRAME_SAMPLES for position in span)
        # Silence holds the nearest sample's value, which makes no click on audio with an offset.
        silence = (max(0, -first), max(0, last - len(self._held)))
        samples = np.pad(self._held[max(0, first) : last], silence, "edge")
        return Window(samples, self._done - begin, self._done - begin + frames, begin - self._run_from)
