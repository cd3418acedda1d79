"""Follow the voice that is nearest to the microphone, and leave out a fainter one, such as a television's.

It sits after the gate, which takes any voice for speech.
"""

import collections
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from edgestt.features.voice import BLOCK_SECONDS
from edgestt.pipeline.vad import Event, ShortPause, Speech, SpeechEnd, SpeechStart
from edgestt.results import Segment

# In decibels. A voice counts as another one if its peaks differ by so much.
OTHER_VOICE = 9.0
_FAINT = 15.0  # Below the near voice's peaks, where no other has been heard yet.
_ABOVE_BACKGROUND = 2.0
_SILENT = 28.0  # So far below the near voice, a background is no voice.
_FORGETTING = 0.5  # For each second, so that a quieter person gets a turn.
# In the gate's blocks.
_RECENT_BLOCKS = 25
_ONSET_BLOCKS = 4  # A voice may begin softly, so these count for neither.
_LEAST_BACKGROUND_BLOCKS = 4
_LEAD_BLOCKS = 2
_TRAILING_BLOCKS = 2


@dataclass(frozen=True, kw_only=True)
class NearSegment(Segment):
    """With the level of its voice's peaks."""

    decibels: float


@dataclass(frozen=True)
class _Block:
    samples: np.ndarray
    start_seconds: float
    decibels: float


def _decibels(samples: np.ndarray) -> float:
    return 10 * math.log10(samples.var() + 1e-12)


def peak_decibels(samples: np.ndarray, sample_rate: int) -> float:
    """The highest level that lasts for two blocks."""
    size = round(sample_rate * BLOCK_SECONDS)
    levels = [_decibels(samples[start : start + size]) for start in range(0, len(samples), size)]
    return max(map(min, itertools.pairwise(levels)), default=-math.inf)


class NearVoice:
    """A run of speech starts afresh when a much louder voice begins, and ends when that has stopped."""

    def __init__(self, sample_rate: int, silence_seconds: float) -> None:
        self.decibels = -math.inf
        self._sample_rate = sample_rate
        self._block_samples = round(sample_rate * BLOCK_SECONDS)
        self._closing_blocks = silence_seconds / BLOCK_SECONDS - _TRAILING_BLOCKS
        self._seconds = 0.0
        self._is_following = True
        self._recent: collections.deque[_Block] = collections.deque(maxlen=_RECENT_BLOCKS)
        self._held: list[_Block] = []  # The faint blocks since the last loud one.
        self._earlier_decibels = -math.inf  # The peak of this run, before the recent blocks.
        self._background = -math.inf
        self._stopped_seconds = -math.inf

    def __call__(self, events: Iterator[Event]) -> Iterator[Event]:
        for event in events:
            match event:
                case SpeechStart():
                    self._seconds = event.seconds
                    self._recent.clear()
                    self._is_following = not self._remembers_near_voice
                    if self._is_following:
                        yield self._start(event.seconds, background=-math.inf)
                case Speech():
                    for start in range(0, len(event.samples), self._block_samples):
                        yield from self._take(event.samples[start : start + self._block_samples])
                case ShortPause() | SpeechEnd() if self._is_following:
                    yield from self.flush()
                    yield event

    def expect(self, decibels: float, background: float, seconds: float) -> None:
        """The near voice has spoken until this time, at this level, over that background."""
        self.decibels, self._stopped_seconds = decibels, seconds
        self._background = background

    def flush(self) -> Iterator[Event]:
        """Nobody speaks now. With no other voice about, the faint sounds were the near voice's last."""
        kept = self._held[:_TRAILING_BLOCKS] if self._has_background else self._held
        yield from (Speech(block.samples) for block in kept)
        yield from (Speech(np.zeros_like(block.samples)) for block in self._held[len(kept) :])
        self._held = []

    @property
    def _has_background(self) -> bool:
        return self._background > self.decibels - _SILENT

    @property
    def _remembered_decibels(self) -> float:
        return self.decibels - _FORGETTING * (self._seconds - self._stopped_seconds)

    @property
    def _remembers_near_voice(self) -> bool:
        return self._has_background and self._remembered_decibels - OTHER_VOICE > self._background

    def _take(self, samples: np.ndarray) -> Iterator[Event]:
        block = _Block(samples, self._seconds, decibels=_decibels(samples))
        self._seconds += len(samples) / self._sample_rate
        if len(self._recent) == _RECENT_BLOCKS:
            self._earlier_decibels = max(self._earlier_decibels, self._recent[0].decibels)
        self._recent.append(block)
        recent = list(self._recent)
        peak = min(each.decibels for each in recent[-2:])  # One loud block may be a knock.
        if not self._is_following:
            if peak > self._remembered_decibels - OTHER_VOICE:
                yield from self._start_at_onset(recent[-_ONSET_BLOCKS - _LEAD_BLOCKS - 1 :], self._background)
        elif background := self._blocks_of_fainter_voice(peak):
            level = max(self._earlier_decibels, *(each.decibels for each in background))
            yield from self._start_at_onset(recent[len(background) - _LEAD_BLOCKS :], level)
        else:
            self.decibels = max(self.decibels, peak)
            yield from self._follow(block)

    def _blocks_of_fainter_voice(self, peak: float) -> list[_Block]:
        """The recent blocks before the first that is nearly as loud as this peak, if the run began without it."""
        floor = peak - OTHER_VOICE
        faint = list(itertools.takewhile(lambda block: block.decibels <= floor, self._recent))[:-_ONSET_BLOCKS]
        return faint if self._earlier_decibels <= floor and len(faint) >= _LEAST_BACKGROUND_BLOCKS else []

    def _follow(self, block: _Block) -> Iterator[Event]:
        self._held.append(block)
        threshold = self._background + _ABOVE_BACKGROUND if self._has_background else self.decibels - _FAINT
        if block.decibels > min(threshold, self.decibels - OTHER_VOICE):
            yield from (Speech(each.samples) for each in self._held)
            self._held, self._stopped_seconds = [], self._seconds
        elif len(self._held) > self._closing_blocks:
            self._background = max([self._background, *(each.decibels for each in self._held[_ONSET_BLOCKS + 1 :])])
            yield from self.flush()
            yield SpeechEnd(self._seconds)
            self._is_following = False

    def _start_at_onset(self, recent: list[_Block], background: float) -> Iterator[Event]:
        loud = (at for at, block in enumerate(recent) if block.decibels > background + _ABOVE_BACKGROUND)
        blocks = recent[max(0, next(loud, 0) - _LEAD_BLOCKS) :]
        yield self._start(blocks[0].start_seconds, background)
        self._recent = collections.deque(blocks, maxlen=_RECENT_BLOCKS)
        self.decibels = min(block.decibels for block in blocks[-2:])
        yield from (Speech(block.samples) for block in blocks)

    def _start(self, seconds: float, background: float) -> SpeechStart:
        self._is_following, self._held = True, []
        self.decibels = self._earlier_decibels = -math.inf
        self._background, self._stopped_seconds = background, self._seconds
        return SpeechStart(seconds)
