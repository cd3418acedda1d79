"""A second gate, after the first: it lets through only the speech that follows a wake phrase.

It is asleep, or awake until a deadline. A command that has begun by then is heard to its end. The phrase is listened
for in both states, and each waking starts afresh.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from edgestt.decoding.settings import Endpoints, Opening
from edgestt.decoding.wake import WakeSettings
from edgestt.features.voice import BLOCK_SECONDS
from edgestt.pipeline.history import AudioHistory
from edgestt.pipeline.near_voice import NearVoice, peak_decibels
from edgestt.pipeline.vad import Event, Sleep, Speech, SpeechEnd, SpeechStart
from edgestt.pipeline.wake_detector import Detection, WakeDetector
from edgestt.results import Segment, Waking

ONSET_SECONDS = 0.24  # Before its first label, the sound may already be the phrase's.
_BACKGROUND_SECONDS = 2.0
_ECHO_SECONDS = 0.2  # After its last label, so may this.


@dataclass
class _Awake:
    """Speech counts from `since`. `run_start` is that of the run that is being passed on, if one is."""

    since: float
    deadline: float
    selector: Callable[[Iterator[Event]], Iterator[Event]]
    run_start: float | None = None
    has_begun: bool = False  # Whether that run had a word by the deadline.
    is_done: bool = False


class WakeGate:
    """If it `follows_voice`, only the voice that woke it is passed on. `audio` is the detector's."""

    def __init__(
        self,
        detector: WakeDetector,
        audio: AudioHistory,
        settings: WakeSettings,
        endpoints: Endpoints,
        follows_voice: bool,
    ) -> None:
        self.wakings: list[Waking] = []
        self.opening: Opening | None = None  # The last waking.
        self._detector = detector
        self._audio = audio
        self._settings = settings
        self._endpoints = endpoints
        self._follows_voice = follows_voice
        self._awake: _Awake | None = None
        self._last_waking_end = -1.0

    @property
    def is_awake(self) -> bool:
        return self._awake is not None

    def __call__(self, events: Iterator[Event]) -> Iterator[Event]:
        block_samples = round(BLOCK_SECONDS * self._audio.sample_rate)
        for event in events:
            if isinstance(event, Speech):  # Block by block, so that it sleeps at the same sample however it is fed.
                for start in range(0, len(event.samples), block_samples):
                    yield from self._take(Speech(event.samples[start : start + block_samples]))
            else:
                yield from self._take(event)

    def in_silence(self, seconds: float) -> Iterator[Event]:
        """No speech began before this time but what it has been given."""
        if self._awake and seconds >= self._awake.deadline:
            yield self._sleep(max(self._awake.deadline, self._audio.stop_seconds))

    def commands(self, ended: list[Segment], takes_free_text: bool) -> list[Segment]:
        """Those that are more than the phrase's last sound, if they began in time. They must be one utterance's."""
        awake = self._awake
        commands = [segment for segment in ended if awake and segment.end > awake.since + _ECHO_SECONDS]
        if not (awake and commands) or commands[0].start > awake.deadline + ONSET_SECONDS:
            return []
        awake.since, awake.has_begun = commands[-1].end, False
        if awake.run_start is not None:
            awake.run_start = awake.since
        if any(segment.matched is not False or takes_free_text for segment in commands):
            awake.deadline = self._audio.stop_seconds + self._settings.follow_up_seconds
            awake.is_done = not self._settings.follow_up_seconds
        return commands

    def _take(self, event: Event) -> Iterator[Event]:
        yield from self._sleep_if_done()
        if isinstance(event, SpeechStart):
            yield from self.in_silence(event.seconds)
        has_woken = False
        for detection in self._detector.take(event):
            if self._may_wake(detection):
                has_woken = True
                yield from self._wake(detection)
        if self._awake and not (has_woken and isinstance(event, Speech)):  # Waking passed that on already.
            yield from self._pass_on(self._awake, event)
        yield from self._sleep_if_done()

    def _pass_on(self, awake: _Awake, event: Event) -> Iterator[Event]:
        for passed in awake.selector(iter([event])):
            yield passed
            if isinstance(passed, SpeechStart):
                awake.run_start = passed.seconds
            elif isinstance(passed, SpeechEnd):
                awake.run_start, awake.has_begun = None, False

    def _sleep_if_done(self) -> Iterator[Event]:
        awake, now = self._awake, self._audio.stop_seconds
        if awake and (awake.is_done or (now >= awake.deadline and not self._may_be_hearing_command(awake))):
            yield self._sleep(now)

    def _may_be_hearing_command(self, awake: _Awake) -> bool:
        latest_start = awake.deadline + ONSET_SECONDS
        if awake.run_start is None or self._audio.stop_seconds > latest_start + self._endpoints.longest_seconds:
            return False
        if self._detector.heard_until < latest_start:
            return True
        awake.has_begun |= self._detector.has_letters(max(awake.since + _ECHO_SECONDS, awake.run_start), latest_start)
        return awake.has_begun

    def _sleep(self, seconds: float) -> Sleep:
        self._awake = None
        return Sleep(round(seconds, 3))

    def _may_wake(self, detection: Detection) -> bool:
        """People say the phrase again if nothing seems to happen. With no pause before it, it is a command's word."""
        is_in_command = self._has_speech_before(detection) and not detection.follows_pause
        return detection.hit.start >= self._last_waking_end - _ECHO_SECONDS and not is_in_command

    def _has_speech_before(self, detection: Detection) -> bool:
        awake = self._awake
        if not awake or awake.run_start is None:
            return False
        return detection.earlier_speech_end > max(awake.since + _ECHO_SECONDS, awake.run_start)

    def _wake(self, detection: Detection) -> Iterator[Event]:
        hit, audio = detection.hit, self._audio
        onset, end = max(0.0, hit.start - ONSET_SECONDS), min(hit.end, audio.stop_seconds)
        if self._awake and self._awake.run_start is not None and self._has_speech_before(detection):
            yield from self._again_without_phrase(self._awake.run_start, onset)
        self._last_waking_end = end
        self.wakings.append(Waking(hit.keyword.name, start=hit.start, end=round(end, 3)))
        if not self._settings.timeout_seconds:
            return
        self.opening = Opening(hit.keyword.text, end)
        awake = self._awake = _Awake(end, end + self._settings.timeout_seconds, selector=iter, run_start=onset)
        if self._follows_voice:
            awake.selector = near_voice = NearVoice(audio.sample_rate, self._endpoints.silence_seconds)
            near_voice.expect(
                decibels=peak_decibels(audio.between(hit.start, hit.end), audio.sample_rate),
                background=peak_decibels(audio.between(onset - _BACKGROUND_SECONDS, onset), audio.sample_rate),
                seconds=end,
            )
        yield SpeechStart(onset)
        yield Speech(audio.between(onset, end))
        yield from self._pass_on(awake, Speech(audio.between(end, audio.stop_seconds)))

    def _again_without_phrase(self, start: float, stop: float) -> Iterator[Event]:
        """The command before a new waking ends there. The later stages have heard the phrase already."""
        yield SpeechStart(start)
        yield Speech(self._audio.between(start, stop))
        yield SpeechEnd(stop)
