"""Follow the voice that is nearest to the microphone, and leave out a fainter one, such as a television's.

It sits after the gate, which takes any voice for speech. Softer sound that runs into the near voice is that speaker's
own, such as a soft "don't", unless it is plainly another talker's: no louder than what is heard long before, or after.
"""

import collections
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from edgestt.features.voice import BLOCK_SECONDS
from edgestt.pipeline.vad import Event, ShortPause, Speech, SpeechEnd, SpeechStart
from edgestt.results import Segment

# In decibels. A voice counts as another one if its peaks differ by so much.
OTHER_VOICE = 9.0
_FAINT = 15.0  # Below the near voice's peaks, where no other has been heard yet.
_ABOVE_BACKGROUND = 2.0
_SOFT_WORDS_ABOVE = 4.0
_SILENT = 28.0  # So far below the near voice, a background is no voice.
_FORGETTING = 0.5  # For each second, so that a quieter person gets a turn.
# In the gate's blocks.
_RECENT_BLOCKS = 32
_ONSET_BLOCKS = 4  # A voice may begin softly, so these count for neither.
_LEAST_BACKGROUND_BLOCKS = 4
_LEAD_BLOCKS = 2
_SOFT_WORDS_BLOCKS = 10  # Before the near voice grows loud, so many may hold its own soft words.
_PAUSE_BLOCKS = 3
_LONGEST_RUN_BLOCKS = 200  # After so many, its start is settled.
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


class NearestVoice:
    """Of one request's segments, only its loudest voice's count. A fainter one may have ended before that began."""

    def __init__(self) -> None:
        self._decibels = -math.inf

    def is_fainter(self, segment: Segment) -> bool:
        return isinstance(segment, NearSegment) and segment.decibels < self._decibels - OTHER_VOICE

    def take(self, segment: Segment) -> bool:
        """Return whether all earlier segments were a fainter voice's."""
        earlier = self._decibels
        if isinstance(segment, NearSegment):
            self._decibels = max(earlier, segment.decibels)
        return self._decibels > earlier + OTHER_VOICE


class NearVoice:
    """A run of speech starts afresh when a much louder voice begins, and ends when that has stopped."""

    def __init__(self, sample_rate: int, silence_seconds: float) -> None:
        self.decibels = -math.inf
        self._sample_rate = sample_rate
        self._block_samples = round(sample_rate * BLOCK_SECONDS)
        self._closing_blocks = silence_seconds / BLOCK_SECONDS - _TRAILING_BLOCKS
        self._seconds = 0.0
        self._is_following = True
        self._is_level_known = False
        self._recent: collections.deque[_Block] = collections.deque(maxlen=_RECENT_BLOCKS)
        self._held: list[_Block] = []  # The faint blocks since the last loud one.
        self._lead: list[_Block] = []  # What was cut off before this run,
        self._run: list[_Block] = []  # and the run itself, until its end settles whose that was.
        self._known_background = -math.inf  # From before the lead.
        self._earlier_decibels = -math.inf  # The peak of this run, before the recent blocks.
        self._background = -math.inf
        self._stopped_seconds = -math.inf

    def __call__(self, events: Iterator[Event]) -> Iterator[Event]:
        for event in events:
            match event:
                case SpeechStart():
                    self._seconds = event.seconds
                    self._recent.clear()
                    self._lead = self._run = []
                    self._is_following = not self._remembers_near_voice
                    if self._is_following:
                        yield self._start(event.seconds, background=-math.inf)
                case Speech():
                    for start in range(0, len(event.samples), self._block_samples):
                        yield from self._take(event.samples[start : start + self._block_samples])
                case ShortPause() if self._is_following and not self._soft_words():  # Else it is too early to say.
                    yield from self._flush()
                    yield event
                case SpeechEnd() if self._is_following:
                    yield from self._flush()
                    yield event

    def with_level(self, segment: Segment) -> NearSegment:
        return NearSegment(**vars(segment), decibels=self.decibels)

    def expect(self, decibels: float, background: float, seconds: float) -> None:
        """The near voice has spoken until this time, at this level. A louder sound, such as a knock, is not it.

        A `background` that is about as loud was that voice's own speech.
        """
        self._is_level_known = True
        self.decibels = self._earlier_decibels = decibels
        self._seconds = self._stopped_seconds = seconds
        self._background = background if background <= decibels - OTHER_VOICE else -math.inf

    def _flush(self) -> Iterator[Event]:
        """The near voice has stopped. With no other voice about, the faint sounds were its own."""
        soft_words, run, self._run = self._soft_words(), self._run, []
        if soft_words:
            yield SpeechStart(soft_words[0].start_seconds)
            yield from (Speech(block.samples) for block in [*soft_words, *run[: len(run) - len(self._held)]])
        kept = self._held[:_TRAILING_BLOCKS] if self._has_background else self._held
        yield from (Speech(block.samples) for block in kept)
        yield from (Speech(np.zeros_like(block.samples)) for block in self._held[len(kept) :])
        self._held = []

    def _soft_words(self) -> list[_Block]:
        """The end of the lead, if that stands out of the sound before it and of that after the run."""
        elsewhere = [*self._lead[:-_SOFT_WORDS_BLOCKS], *self._held[_TRAILING_BLOCKS + 1 :]]
        background = max([self._known_background, self.decibels - _SILENT, *(block.decibels for block in elsewhere)])
        lead = self._lead[-_SOFT_WORDS_BLOCKS - _LEAD_BLOCKS :] if self._run else []
        levels = map(min, itertools.pairwise(block.decibels for block in [*lead, *self._run[:1]]))
        above = [at for at, level in enumerate(levels) if level > background + _SOFT_WORDS_ABOVE]
        if not above:
            return []
        is_kept = [above[0] - 1 <= at <= above[-1] + _TRAILING_BLOCKS for at in range(len(lead))]
        return [
            block if kept else replace(block, samples=np.zeros_like(block.samples))
            for block, kept in zip(lead, is_kept, strict=True)
        ]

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
        if self._run:
            self._run = [*self._run, block] if len(self._run) < _LONGEST_RUN_BLOCKS else []
        recent = list(self._recent)
        peak = min(each.decibels for each in recent[-2:])  # One loud block may be a knock.
        if not self._is_following:
            if peak > self._remembered_decibels - OTHER_VOICE:
                self._known_background = self._background
                yield from self._start_at_onset(recent, len(recent) - _ONSET_BLOCKS - 1, self._background)
        elif background := self._blocks_of_fainter_voice(peak):
            self._known_background = self._earlier_decibels
            level = max(self._earlier_decibels, *(each.decibels for each in background))
            yield from self._start_at_onset(recent, len(background), level)
        else:
            if not self._is_level_known:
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
            yield from self._with_pause_silenced(self._held)
            self._held, self._stopped_seconds = [], self._seconds
        elif len(self._held) > self._closing_blocks:
            after = max((each.decibels for each in self._held[_ONSET_BLOCKS + 1 :]), default=-math.inf)
            self._background = max(self._background, after)
            yield from self._flush()
            yield SpeechEnd(self._seconds)
            self._is_following = False

    def _with_pause_silenced(self, blocks: list[_Block]) -> Iterator[Event]:
        """Where the near voice pauses, only the other one would be heard."""
        for at, block in enumerate(blocks):
            is_in_pause = self._has_background and _PAUSE_BLOCKS <= at < len(blocks) - _PAUSE_BLOCKS - 1
            yield Speech(np.zeros_like(block.samples) if is_in_pause else block.samples)

    def _start_at_onset(self, recent: list[_Block], loud_at: int, background: float) -> Iterator[Event]:
        """From a little before that place, or from the first block there that is above the background."""
        earliest = max(0, loud_at - _LEAD_BLOCKS)
        above = (at for at in range(earliest, len(recent)) if recent[at].decibels > background + _ABOVE_BACKGROUND)
        blocks = recent[max(earliest, next(above, earliest) - _LEAD_BLOCKS) :]
        yield self._start(blocks[0].start_seconds, background)
        self._recent = collections.deque(blocks, maxlen=_RECENT_BLOCKS)
        self._lead, self._run = recent[: -len(blocks)], blocks
        self.decibels = min(block.decibels for block in blocks[-2:])
        yield from (Speech(block.samples) for block in blocks)

    def _start(self, seconds: float, background: float) -> SpeechStart:
        self._is_following, self._held = True, []
        self._is_level_known = False
        self.decibels = self._earlier_decibels = -math.inf
        self._background, self._stopped_seconds = background, self._seconds
        return SpeechStart(seconds)
