"""The gate, which lets the networks run only while somebody speaks."""

import collections
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from edgestt.features.voice import BLOCK_SECONDS
from edgestt.features.voice_detector import VoiceDetector
from edgestt.pipeline.clock import Clock

# Natural logs of the odds of speech: to open the gate, and to keep it open.
OPENING_ODDS = 1.5
HOLDING_ODDS = 0.0
_LEAD_BLOCKS = 6  # Kept from before the onset.
_MARGIN_BLOCKS = 3  # Kept of the silence at a stream's start, and of that after speech in a file.
_SHORT_PAUSE_BLOCKS = 3
_FADE_SECONDS = 0.16  # A word's sound outlasts its last label by about so much.
_FILE_SILENCE_SECONDS = 2.0  # Where nobody waits, longer chunks are worth more than a shorter pause saves.


def speech_mask(samples: np.ndarray, sample_rate: int, frame_samples: int) -> np.ndarray:
    """For each frame of a recording, whether it holds speech."""
    blocks = VoiceDetector(sample_rate).push(samples)
    is_speech = np.array([*(odds > OPENING_ODDS for _, odds in blocks), False])
    frame_starts = np.arange(len(samples) // frame_samples) * frame_samples
    return np.asarray(is_speech[frame_starts // round(BLOCK_SECONDS * sample_rate)])


@dataclass(frozen=True)
class SpeechStart:
    seconds: float


@dataclass(frozen=True)
class Speech:
    samples: np.ndarray


@dataclass(frozen=True)
class ShortPause:
    """Live, the speaker has paused for long enough to have ended a command."""

    seconds: float


@dataclass(frozen=True)
class SpeechEnd:
    """Of the audio that was passed on, the last `silent_seconds` held no speech. They are infinite if unknown."""

    seconds: float
    silent_seconds: float = math.inf


@dataclass(frozen=True)
class Sleep:
    """What has been heard since the last segment is for nobody."""

    seconds: float


Event = SpeechStart | Speech | ShortPause | SpeechEnd | Sleep


class Gate:
    """It begins open, since it knows nothing of the room yet.

    If it `trims_silence`, it holds back the silence before a stream's first speech, and in a file any pause, so that
    the networks can be spared what no speech follows. If it hears no speech at the start, they get all of that.
    """

    def __init__(self, sample_rate: int, silence_seconds: float, live: bool, trims_silence: bool, clock: Clock) -> None:
        self._detector = VoiceDetector(sample_rate)
        self._sample_rate = sample_rate
        self._clock = clock
        self._live = live
        self.set_silence(silence_seconds)
        self._trims_pauses = trims_silence and not live
        self._is_open = True
        self._has_heard_speech = not trims_silence
        self._has_heard_voice = False
        self._lead: collections.deque[np.ndarray] = collections.deque(maxlen=_LEAD_BLOCKS)
        self._waiting: list[np.ndarray] = []  # The later stages take many blocks at once faster.
        self._samples_seen = 0
        self._silent_blocks = 0

    @property
    def hears_speech(self) -> bool:
        return self._is_open and self._has_heard_voice

    @property
    def silent_seconds(self) -> float:
        return (self._silent_blocks - self._needless_blocks) * BLOCK_SECONDS

    @property
    def silent_until(self) -> float:
        """While it is closed, the time before which no run can begin any more."""
        if self._is_open:
            return -math.inf
        return (self._samples_seen - sum(map(len, self._lead))) / self._sample_rate

    def set_silence(self, seconds: float) -> None:
        """So much ends an utterance."""
        self._reports_pauses = self._live and math.isfinite(seconds)
        closing_seconds = seconds - _FADE_SECONDS if self._live else max(seconds, _FILE_SILENCE_SECONDS)
        self._closing_blocks = max(_SHORT_PAUSE_BLOCKS, closing_seconds / BLOCK_SECONDS - 0.5)

    def push(self, samples: np.ndarray) -> Iterator[Event]:
        with self._clock.timing("gate"):
            blocks = self._detector.push(samples)
        for block, odds in blocks:
            self._samples_seen += len(block)
            yield from self._while_open(block, odds) if self._is_open else self._while_closed(block, odds)
        if self._has_heard_speech:
            yield from self._flush(held_back=self._needless_blocks)

    def finish(self) -> Iterator[Event]:
        if self._is_open and not self._needless_blocks:
            self._waiting.append(self._detector.rest)
            yield from self._flush()

    def blocks_until_event(self) -> int:
        """The fewest after which it may have more than speech to report."""
        if not (self._is_open and self._has_heard_speech) or self._trims_pauses:
            return 1
        if self._silent_blocks < _SHORT_PAUSE_BLOCKS:
            return _SHORT_PAUSE_BLOCKS - self._silent_blocks
        return math.ceil(min(self._closing_blocks - self._silent_blocks, _SHORT_PAUSE_BLOCKS))

    def close(self) -> None:
        """The speech is taken to have ended at the last short pause."""
        self._is_open = False

    @property
    def _needless_blocks(self) -> int:
        """The last blocks, if the speech has ended for good."""
        if not (self._trims_pauses and self._has_heard_speech):
            return 0
        return max(0, self._silent_blocks - _MARGIN_BLOCKS)

    def _while_closed(self, block: np.ndarray, odds: float) -> Iterator[Event]:
        self._lead.append(block)
        if odds > OPENING_ODDS:
            self._is_open = True
            yield self._start_with(list(self._lead))
            self._lead.clear()

    def _while_open(self, block: np.ndarray, odds: float) -> Iterator[Event]:
        self._waiting.append(block)
        if odds > HOLDING_ODDS and not self._has_heard_speech:
            yield self._start_with(self._waiting[-1 - _MARGIN_BLOCKS :])
        self._has_heard_voice |= odds > HOLDING_ODDS
        self._silent_blocks = 0 if odds > HOLDING_ODDS else self._silent_blocks + 1
        seconds = self._samples_seen / self._sample_rate
        if self._silent_blocks >= self._closing_blocks:
            self._is_open = False
            yield from self._flush(held_back=self._needless_blocks)
            self._waiting = []
            yield SpeechEnd(seconds, self.silent_seconds)
        elif self._reports_pauses and self._silent_blocks == _SHORT_PAUSE_BLOCKS and self._has_heard_speech:
            yield from self._flush()
            yield ShortPause(seconds)

    def _start_with(self, blocks: list[np.ndarray]) -> SpeechStart:
        self._waiting = blocks
        self._silent_blocks = 0
        self._has_heard_speech = True
        return SpeechStart((self._samples_seen - sum(map(len, blocks))) / self._sample_rate)

    def _flush(self, held_back: int = 0) -> Iterator[Event]:
        count = len(self._waiting) - held_back
        if count > 0:
            samples = np.concatenate(self._waiting[:count])
            del self._waiting[:count]
            yield Speech(samples)


class OpenGate:
    """Takes the gate's place where all audio is to count as speech."""

    hears_speech = True
    silent_seconds = math.inf
    silent_until = -math.inf

    def set_silence(self, seconds: float) -> None:
        """It never closes."""

    def push(self, samples: np.ndarray) -> Iterator[Event]:
        yield Speech(samples)

    def finish(self) -> Iterator[Event]:
        return iter(())

    def blocks_until_event(self) -> int:
        return 1

    def close(self) -> None:
        """It reports no pauses, so it is never asked to."""
