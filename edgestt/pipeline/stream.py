"""A stream of audio, from samples to results."""

import collections
import math
import numbers
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from edgestt.audio.intake import Intake
from edgestt.audio.pcm import PcmDecoder, PcmFormat, is_sample, to_floats
from edgestt.decoding.ctc.search import check_beam_width
from edgestt.decoding.settings import Opening
from edgestt.errors import AudioError, EdgeSTTError
from edgestt.features.voice import BLOCK_SECONDS
from edgestt.pipeline.clock import Clock
from edgestt.pipeline.engines import Engine
from edgestt.pipeline.finals import Finals
from edgestt.pipeline.languages import LanguageState
from edgestt.pipeline.options import StreamOptions
from edgestt.pipeline.pipelines import Effort, Pipeline
from edgestt.pipeline.timeline import Timeline
from edgestt.pipeline.vad import Event as GateEvent
from edgestt.pipeline.vad import Gate, OpenGate, ShortPause, Sleep, Speech, SpeechEnd, SpeechStart
from edgestt.placement.board import ACOUSTIC, ENCODER, SPEAKERS
from edgestt.results import Event, Result, Segment, Waking
from edgestt.system.memory import keep_freed_memory

if TYPE_CHECKING:  # Start-up time counts on a board, so each is imported when a stream asks for it.
    from edgestt.pipeline.diarization import Diarizer
    from edgestt.pipeline.near_voice import NearVoice
    from edgestt.pipeline.wake_gate import WakeGate

_PIECE_FRAMES = 1 << 15  # A long array is taken in pieces, so that no stage holds a copy of all of it.
_WAKE_HISTORY_SECONDS = 40.0  # The longest command, and a wake phrase after it.
_MOST_EVENTS = 1000


def as_array(samples: Any) -> np.ndarray:
    try:
        return np.asarray(samples)
    except ValueError as error:
        raise AudioError(f"the samples do not make an array: {error}") from error


def _whole_rate(rate: object) -> int:
    if not isinstance(rate, numbers.Real) or not float(rate).is_integer():
        raise AudioError(f"the sample rate must be a whole number, not {rate!r}")
    return int(float(rate))


class Stream:
    """Made by `Recognizer.stream`. Different streams may run on different threads at once."""

    def __init__(self, engine: Engine, language: LanguageState, options: StreamOptions) -> None:
        live = options.live or bool(options.wake.keywords)  # Only short windows can wake it in time.
        settings, sample_rate = language.settings, engine.model.sample_rate
        self._engine = engine
        self._language = language
        self._opening: Opening | None = None
        self._next_language: LanguageState | None = None
        self._live = live
        self._roles = engine.roles(settings, live)
        self._clock = Clock()
        self._effort = Effort()
        self._intake: Intake | None = None
        self._pcm = PcmDecoder(PcmFormat(sample_rate, 1, "s16le"))
        self._gate: Gate | OpenGate = OpenGate()
        if options.gate:
            self._gate = Gate(sample_rate, settings.endpoints.silence_seconds, live, engine.trims_silence, self._clock)
        self._near_voice: NearVoice | None = None
        self._wake_gate: WakeGate | None = None
        self._pipeline: Pipeline | None = None  # None between runs of speech, and while it sleeps.
        if options.wake.keywords:
            from edgestt.pipeline import history, wake_detector, wake_gate

            audio = history.AudioHistory(sample_rate, _WAKE_HISTORY_SECONDS)
            detector = wake_detector.WakeDetector(engine, options.wake, audio, self._clock)
            follows_voice = options.near_voice is not False
            self._wake_gate = wake_gate.WakeGate(detector, audio, options.wake, settings.endpoints, follows_voice)
        elif options.near_voice:
            from edgestt.pipeline import near_voice

            self._near_voice = near_voice.NearVoice(sample_rate, settings.endpoints.silence_seconds)
        first_pipeline = engine.pipeline(language, live, self._clock)  # This also starts the networks.
        keep_freed_memory()
        if not self._wake_gate:
            self._pipeline = first_pipeline
        self._diarizer: Diarizer | None = None
        if options.speakers:
            from edgestt.pipeline import diarization

            longest_seconds = settings.endpoints.longest_seconds
            self._diarizer = diarization.Diarizer(engine, options.speakers, live, longest_seconds, self._clock)
        self._timeline = Timeline(settings.frame_seconds)
        self._frames = 0
        self._finals = Finals(engine, settings.vocabulary, options)
        self._events: collections.deque[Event] = collections.deque(maxlen=_MOST_EVENTS)
        self._finished = False

    @property
    def language(self) -> str | None:
        """The language that was given, or that of most of the speech so far."""
        return self._language.code

    @property
    def is_awake(self) -> bool:
        """With wake phrases, whether it is waiting for a command or hearing one. Without, it always is."""
        return not self._wake_gate or self._wake_gate.is_awake

    @property
    def hears_speech(self) -> bool:
        """Whether somebody speaks, or has paused for too short a time to have ended."""
        return self._gate.hears_speech

    def expect_opening(self, opening: Opening) -> None:
        """The audio, which is still to come, begins with this wake phrase."""
        self._opening = opening
        self._follow(iter([SpeechStart(0.0)]))

    def take_settings_from(self, other: "Stream") -> None:
        """From the next run of speech on, use its language, vocabulary and endpoints."""
        self._next_language = other._language  # noqa: SLF001 - it is of our own class.

    def feed(self, samples: Any, sample_rate: int | None = None) -> None:
        """Add audio: an array [frames] or [frames, channels], or bytes of 16-bit little-endian mono samples.

        Floats lie in -1..1, and integers span their type. The rate is by default the model's, and a stream
        keeps its first one. A block that is refused leaves the stream as it was.
        """
        if self._finished:
            raise EdgeSTTError("this stream is finished; start another with Recognizer.stream()")
        with self._clock.timing():
            with self._clock.timing("read"):
                block, intake = self._accept(samples, sample_rate)
                if intake.try_to_hold(block):
                    self._frames += len(block)
                    return
            for start in range(0, len(block), _PIECE_FRAMES):
                with self._clock.timing("read"):
                    piece = block[start : start + _PIECE_FRAMES]
                    converted = intake.push(piece)
                self._frames += len(piece)
                if len(converted):
                    self._hear(converted)
                    intake.blocks_wanted = self._blocks_until_result()

    def partial(self) -> Result:
        """The text so far. Its last segment may still change."""
        with self._clock.timing():
            current = self._timeline.partial(self._pipeline.partial(), self._seconds()) if self._pipeline else []
        waiting = self._diarizer.waiting if self._diarizer else ()
        unfinished = self._finals.edited([*waiting, *filter(self._is_wanted, current)])
        return self._result((*self._finals.segments, *unfinished))

    def take_segments(self) -> list[Segment]:
        """Hand over the segments that have ended. Later results leave them out, so an endless stream stays small."""
        return self._finals.take(may_wait=not (self._live or self._finished))

    def take_wakings(self) -> list[Waking]:
        """Hand over the wake phrases that have been heard since the last call."""
        if not self._wake_gate:
            return []
        taken, self._wake_gate.wakings = self._wake_gate.wakings, []
        return taken

    def take_events(self) -> list[Event]:
        """Hand over the times at which it fell asleep or heard unlisted speech, or the last thousand of them."""
        return [self._events.popleft() for _ in range(len(self._events))]

    def set_beam_width(self, width: int) -> None:
        """Narrow the search to save time, or widen it again up to the recognizer's width."""
        check_beam_width(width)
        self._set_effort(replace(self._effort, beam_width=width))

    def skip_second_pass(self, skips: bool) -> None:
        """While it is skipped, which saves time, the first pass's words are final."""
        self._set_effort(replace(self._effort, skips_second_pass=skips))

    def finish(self) -> Result:
        """End the audio, and return the final text."""
        if self._intake and not self._finished:
            with self._clock.timing():
                with self._clock.timing("read"):
                    rest = self._intake.finish()
                self._hear(rest)
                self._follow(self._gate.finish())
                self._follow(iter([SpeechEnd(self._seconds(), self._gate.silent_seconds)]))
                self._end_run(self._seconds())
                self._finals.add(self._diarizer.finish() if self._diarizer else [])
        self._finished = True
        return self._result(tuple(self._finals.segments))

    def _hear(self, samples: np.ndarray) -> None:
        if self._diarizer:
            self._diarizer.audio.add(samples)
        self._follow(self._gate.push(samples))
        if self._wake_gate:
            self._obey(self._wake_gate.in_silence(self._gate.silent_until))

    def _blocks_until_result(self) -> int:
        """No result can change sooner, so up to then blocks can wait. Several at once take little longer than one."""
        if not self._pipeline or self._wake_gate or self._near_voice:
            return 1
        seconds_wanted = self._pipeline.samples_wanted() / self._engine.model.sample_rate
        return max(1, min(math.floor(seconds_wanted / BLOCK_SECONDS), self._gate.blocks_until_event()))

    def _follow(self, events: Iterator[GateEvent]) -> None:
        selector = self._wake_gate or self._near_voice
        self._obey(selector(events) if selector else events)

    def _obey(self, events: Iterator[GateEvent]) -> None:
        """Each run of speech gets a pipeline of its own."""
        for event in events:
            match event:
                case SpeechStart():
                    if self._next_language:
                        self._language, self._next_language = self._next_language, None
                        self._gate.set_silence(self._language.settings.endpoints.silence_seconds)
                    self._timeline.run_start_seconds = event.seconds
                    self._pipeline = self._engine.pipeline(
                        self._language, self._live, self._clock, self._opening_from(event.seconds)
                    )
                    self._pipeline.set_effort(self._effort)
                case Speech() if self._pipeline:
                    self._keep(self._pipeline.push(event.samples), self._seconds())
                case ShortPause() if self._pipeline and self._pipeline.has_whole_phrase():
                    self._gate.close()
                    self._end_run(event.seconds)
                case SpeechEnd():
                    self._end_run(event.seconds, event.silent_seconds)
                case Sleep():
                    self._pipeline = None
                    self._events.append(Event("sleep", event.seconds, event.seconds))

    def _opening_from(self, start_seconds: float) -> Opening | None:
        """The wake phrase, for a run that begins before its end."""
        opening = self._wake_gate.opening if self._wake_gate else self._opening
        if not opening or opening.end_seconds <= start_seconds:
            return None
        return replace(opening, end_seconds=opening.end_seconds - start_seconds)

    def _end_run(self, seconds: float, silent_seconds: float = math.inf) -> None:
        if self._pipeline:
            self._keep(self._pipeline.finish(silent_seconds), seconds)
        self._pipeline = None

    def _keep(self, ended: list[Segment], now_seconds: float) -> None:
        segments = self._timeline.final(ended, now_seconds)
        takes_free_text = self._language.settings.vocabulary.fall_back
        for segment in self._wake_gate.commands(segments, takes_free_text) if self._wake_gate else segments:
            if segment.matched is False:
                self._events.append(Event("unmatched", segment.start, segment.end))
            if not self._is_wanted(segment):
                continue
            segment = replace(segment, language=segment.language or self._language.code)
            if self._near_voice:
                segment = self._near_voice.with_level(segment)
            self._finals.add(self._diarizer.push(segment) if self._diarizer else [segment])

    def _is_wanted(self, segment: Segment) -> bool:
        return segment.matched is not False or self._language.settings.vocabulary.fall_back

    def _set_effort(self, effort: Effort) -> None:
        self._effort = effort
        if self._pipeline:
            self._pipeline.set_effort(effort)

    def _accept(self, samples: Any, sample_rate: int | None) -> tuple[np.ndarray, Intake]:
        target = self._engine.model.sample_rate
        if sample_rate is None:
            rate = self._intake.sample_rate if self._intake else target
        else:
            rate = _whole_rate(sample_rate)
        is_bytes = isinstance(samples, bytes | bytearray) or (isinstance(samples, memoryview) and samples.format == "B")
        given = np.empty(0, np.int16) if is_bytes else as_array(samples)
        block = to_floats(given)
        if given.dtype.kind == "f" and not is_sample(block).all():
            raise AudioError("some samples are infinite or not numbers; check the sample format")
        if block.ndim not in (1, 2):
            raise AudioError(f"samples must have the shape [frames] or [frames, channels], not {list(block.shape)}")
        block = block[:, None] if block.ndim == 1 else block
        intake = self._intake or Intake(rate, block.shape[1], target)
        if (rate, block.shape[1]) != (intake.sample_rate, intake.channels):
            raise AudioError(
                f"the stream began with {intake.channels} channels at {intake.sample_rate} Hz, "
                f"and cannot go on with {block.shape[1]} at {rate} Hz"
            )
        self._intake = intake
        return self._pcm(bytes(samples)) if is_bytes else block, intake

    def _seconds(self) -> float:
        return self._frames / self._intake.sample_rate if self._intake else 0.0

    def _result(self, segments: tuple[Segment, ...]) -> Result:
        engine = self._engine
        programs = {role: engine.placement.programs[role].program for role in self._roles}
        if self._diarizer:
            programs[SPEAKERS] = engine.small_networks.placement.programs[SPEAKERS].program
        main = programs[engine.main_role]
        devices = self._clock.acoustic_devices or {main.delegate: main.device}
        delegate = list(devices)[-1]
        placement = {role: delegate if role == ACOUSTIC else program.delegate for role, program in programs.items()}
        return Result(
            segments=segments,
            audio_seconds=self._seconds(),
            compute_seconds=self._clock.total,
            stages=dict(self._clock.stages),
            model=engine.model.name,
            board=engine.placement.board.name,
            delegate=delegate,
            device=", then ".join(devices.values()),
            frontend_device=programs[ENCODER].device if ENCODER in programs else "CPU (NumPy)",
            placement=placement,
            language=self._language.code,
        )
