"""A second gate, after the first: it lets through only the speech that follows a wake phrase."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from edgestt.decoding.settings import Endpoints, Opening
from edgestt.decoding.wake import WakeSettings
from edgestt.features.voice import BLOCK_SECONDS
from edgestt.pipeline.clock import Clock
from edgestt.pipeline.engines import Engine
from edgestt.pipeline.history import AudioHistory
from edgestt.pipeline.near_voice import NearVoice, peak_decibels
from edgestt.pipeline.vad import Event, ShortPause, Sleep, Speech, SpeechEnd, SpeechStart
from edgestt.pipeline.wake_detector import Detection, WakeDetector
from edgestt.results import Segment, Waking

_KEPT_SECONDS = 14.0  # The longest phrase, a window, and the background before them.
_BACKGROUND_SECONDS = 2.0
ONSET_SECONDS = 0.24  # Before its first label, the sound may already be the phrase's.
_ECHO_SECONDS = 0.2  # After it, so may this.
_SHORT_RUN_SECONDS = 2.5


class WakeGate:
    """If it `follows_voice`, only the voice that woke it is passed on. `has_words` says if a command is under way."""

    def __init__(
        self,
        engine: Engine,
        settings: WakeSettings,
        endpoints: Endpoints,
        follows_voice: bool,
        has_words: Callable[[], bool],
        clock: Clock,
    ) -> None:
        engine.small_networks.place_networks()
        self.wakings: list[Waking] = []
        self.opening: Opening | None = None  # The last waking.
        self._follows_voice = follows_voice
        self._engine = engine
        self._settings = settings
        self._endpoints = endpoints
        self._has_words = has_words
        self._clock = clock
        self._audio = AudioHistory(engine.model.sample_rate, _KEPT_SECONDS)
        self._detector: WakeDetector | None = None
        self._run_start_seconds = 0.0
        self._is_searched = True  # Whether the detector has been through all speech so far.
        self._passed_on: Callable[[Iterator[Event]], Iterator[Event]] | None = None  # None while it sleeps.
        self._woke_seconds = -math.inf
        self._is_hearing_command = False
        self._has_command = False

    def __call__(self, events: Iterator[Event]) -> Iterator[Event]:
        block_samples = round(BLOCK_SECONDS * self._audio.sample_rate)
        for event in events:
            if isinstance(event, Speech):  # Block by block, so that it sleeps at the same sample however it is fed.
                for start in range(0, len(event.samples), block_samples):
                    yield from self._take(Speech(event.samples[start : start + block_samples]))
            else:
                yield from self._take(event)

    def is_awake(self, now_seconds: float) -> bool:
        if not self._passed_on:
            return False
        overdue = now_seconds - self._woke_seconds - self._settings.timeout_seconds
        return overdue < 0 or (overdue < self._endpoints.longest_seconds and self._has_words())

    def commands(self, ended: list[Segment]) -> list[Segment]:
        """Those that are more than the phrase's last sound. After one, it sleeps."""
        commands = [segment for segment in ended if segment.end > self._woke_seconds + _ECHO_SECONDS]
        self._has_command |= bool(commands)
        return commands

    def _take(self, event: Event) -> Iterator[Event]:
        if isinstance(event, SpeechStart):
            self._audio.skip_to(event.seconds)
            self._detector = None
        yield from self._sleep_if_done()
        detections = [each for each in self._detect(event) if self._may_wake(each)]
        for detection in detections:
            yield from self._wake(detection)
        if self._passed_on and not (detections and isinstance(event, Speech)):  # Waking passed that on already.
            yield from self._passed_on(iter([event]))
        yield from self._sleep_if_done()

    def _sleep_if_done(self) -> Iterator[Event]:
        if self._passed_on and (self._has_command or not self.is_awake(self._audio.stop_seconds)):
            self._passed_on = None
            self._is_hearing_command = self._has_command = False
            yield Sleep()

    def _detect(self, event: Event) -> list[Detection]:
        match event:
            case Speech():
                return self._search(event.samples)
            case ShortPause() if self._detector and (self._detector.is_under_way or self._is_short_run):
                self._is_searched = True
                return self._detector.as_if_ended()
            case SpeechEnd() if self._detector:
                detector, self._detector = self._detector, None
                return [] if self._is_searched else detector.as_if_ended()
        return []

    @property
    def _is_short_run(self) -> bool:
        """It may be a wake phrase alone, of which no window has reached the start."""
        return self._audio.stop_seconds - self._run_start_seconds < _SHORT_RUN_SECONDS

    def _search(self, samples: np.ndarray) -> list[Detection]:
        """Once a command is plainly being said, its own first pass is work enough."""
        if not self._detector and not self._is_hearing_command:
            self._detector = WakeDetector(self._engine, self._settings, self._audio, self._clock)
            self._run_start_seconds = self._audio.stop_seconds
        self._audio.add(samples)
        if not (detector := self._detector):
            return []
        self._is_searched = False
        detections = detector.push(samples)
        has_heard_more = detector.speech_end > self._woke_seconds + _ECHO_SECONDS
        if self._passed_on and has_heard_more and not (detections or detector.is_under_way):
            self._detector, self._is_hearing_command = None, True
        return detections

    def _may_wake(self, detection: Detection) -> bool:
        """People say the phrase again if nothing seems to happen. Within a command, it is only a word."""
        is_in_command = self._passed_on and detection.earlier_speech_end > self._woke_seconds + _ECHO_SECONDS
        return detection.hit.start >= self._woke_seconds - _ECHO_SECONDS and not is_in_command

    def _wake(self, detection: Detection) -> Iterator[Event]:
        hit, audio = detection.hit, self._audio
        self._woke_seconds = min(hit.end, audio.stop_seconds)
        self.wakings.append(Waking(hit.keyword.name, start=hit.start, end=round(self._woke_seconds, 3)))
        if not self._settings.timeout_seconds:
            return
        self.opening = Opening(hit.keyword.text, self._woke_seconds)
        onset = max(0.0, hit.start - ONSET_SECONDS)
        self._passed_on = iter
        if self._follows_voice:
            self._passed_on = near_voice = NearVoice(audio.sample_rate, self._endpoints.silence_seconds)
            near_voice.expect(
                decibels=peak_decibels(audio.between(hit.start, hit.end), audio.sample_rate),
                background=peak_decibels(audio.between(onset - _BACKGROUND_SECONDS, onset), audio.sample_rate),
                seconds=self._woke_seconds,
            )
        yield SpeechStart(onset)
        yield Speech(audio.between(onset, self._woke_seconds))
        yield from self._passed_on(iter([Speech(audio.between(self._woke_seconds, audio.stop_seconds))]))
