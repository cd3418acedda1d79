"""The gate: the networks run only while somebody speaks.

Each run of speech goes through passes of its own, whose times count from the run's start.
"""

import collections
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

import numpy as np

from edgestt.features.voice import BLOCK_SECONDS
from edgestt.pipeline.clock import Clock
from edgestt.pipeline.detector import Detector
from edgestt.results import Alternative, Segment

# Natural logs of the odds of speech: to open the gate, and to keep it open.
OPENING_ODDS = 1.5
HOLDING_ODDS = 0.0
_LEAD_BLOCKS = 8  # Kept from before the onset.
_SHORT_PAUSE_BLOCKS = 3
_FADE_SECONDS = 0.16  # A word's sound outlasts its last letter by about so much.
_FILE_SILENCE_SECONDS = 2.0  # Where nobody waits, longer passages are worth more than a shorter pause saves.


class Passes(Protocol):
    """What hears one run of speech. pipeline/passes.py describes the methods."""

    def push(self, samples: np.ndarray, seconds: float) -> list[Segment]: ...

    def finish(self, seconds: float) -> list[Segment]: ...

    def shown(self, seconds: float) -> list[Segment]: ...

    def has_whole_phrase(self, seconds: float) -> bool: ...

    def set_effort(self, beam_width: int | None, is_hurried: bool) -> None: ...


class Gate:
    """It begins open, since it knows nothing of the room yet. With no detector, it never closes."""

    def __init__(
        self,
        new_passes: Callable[[], Passes],
        detector: Detector | None,
        sample_rate: int,
        silence_seconds: float,
        live: bool,
        clock: Clock,
    ) -> None:
        self.passes: Passes | None = new_passes()
        self._new_passes = new_passes
        self._detector = detector
        self._sample_rate = sample_rate
        self._live = live
        self._clock = clock
        closing_seconds = silence_seconds - _FADE_SECONDS if live else max(silence_seconds, _FILE_SILENCE_SECONDS)
        self._closing_blocks = max(_SHORT_PAUSE_BLOCKS, closing_seconds / BLOCK_SECONDS - 0.5)
        self._lead: collections.deque[np.ndarray] = collections.deque(maxlen=_LEAD_BLOCKS)
        self._waiting: list[np.ndarray] = []  # For the passes, which take many blocks at once faster.
        self._samples_seen = 0
        self._run_start_seconds = 0.0
        self._silent_blocks = 0
        self._beam_width: int | None = None
        self._is_hurried = False

    def push(self, samples: np.ndarray, seconds: float) -> list[Segment]:
        """Return the segments that have ended. `seconds` is always how much audio the stream has had."""
        if self._detector is None:
            self._waiting.append(samples)
            return self._hand_on(seconds)
        with self._clock.timing("gate"):
            blocks = self._detector.push(samples)
        segments = []
        for block, odds in blocks:
            segments += self._take(block, odds)
        return segments + self._hand_on(seconds)

    def finish(self, seconds: float) -> list[Segment]:
        if self._detector:
            self._waiting.append(self._detector.rest)
        return self._close(seconds)

    def shown(self, seconds: float) -> list[Segment]:
        """The text that has not ended yet."""
        return self._in_stream_time(self.passes.shown(seconds - self._run_start_seconds)) if self.passes else []

    def set_effort(self, beam_width: int | None = None, is_hurried: bool | None = None) -> None:
        """What is given holds for this run and the later ones."""
        self._beam_width = beam_width or self._beam_width
        self._is_hurried = self._is_hurried if is_hurried is None else is_hurried
        if self.passes:
            self.passes.set_effort(self._beam_width, self._is_hurried)

    def _take(self, block: np.ndarray, odds: float) -> list[Segment]:
        self._samples_seen += len(block)
        if self.passes is None:
            self._lead.append(block)
            if odds > OPENING_ODDS:
                self._open()
            return []
        self._waiting.append(block)
        self._silent_blocks = 0 if odds > HOLDING_ODDS else self._silent_blocks + 1
        seconds = self._samples_seen / self._sample_rate
        if self._silent_blocks >= self._closing_blocks:
            return self._close(seconds)
        if self._live and self._silent_blocks == _SHORT_PAUSE_BLOCKS and math.isfinite(self._closing_blocks):
            segments = self._hand_on(seconds)
            is_complete = self.passes.has_whole_phrase(seconds - self._run_start_seconds)
            return segments + self._close(seconds) if is_complete else segments
        return []

    def _open(self) -> None:
        self.passes, self._waiting, self._silent_blocks = self._new_passes(), list(self._lead), 0
        self._run_start_seconds = (self._samples_seen - sum(map(len, self._lead))) / self._sample_rate
        self._lead.clear()
        self.set_effort()

    def _hand_on(self, seconds: float) -> list[Segment]:
        waiting, self._waiting = self._waiting, []
        if not (self.passes and waiting):
            return []
        return self._in_stream_time(self.passes.push(np.concatenate(waiting), seconds - self._run_start_seconds))

    def _close(self, seconds: float) -> list[Segment]:
        segments = self._hand_on(seconds)
        if self.passes:
            segments += self._in_stream_time(self.passes.finish(seconds - self._run_start_seconds))
        self.passes = None
        return segments

    def _in_stream_time(self, segments: list[Segment]) -> list[Segment]:
        if not self._run_start_seconds:
            return segments
        return [replace(each, alternatives=tuple(map(self._moved, each.alternatives))) for each in segments]

    def _moved(self, alternative: Alternative) -> Alternative:
        offset = self._run_start_seconds
        words = (
            replace(word, start=round(word.start + offset, 3), end=round(word.end + offset, 3))
            for word in alternative.words
        )
        return replace(alternative, words=tuple(words))
