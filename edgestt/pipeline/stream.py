"""One run of audio, from samples to words."""

import copy
import functools
import numbers
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from edgestt.audio.intake import Intake
from edgestt.audio.pcm import PcmDecoder, PcmFormat, is_sample, to_floats
from edgestt.decoding.search import Hypothesis, check_beam_width
from edgestt.errors import AudioError, EdgeSTTError
from edgestt.pipeline.clock import Clock
from edgestt.pipeline.decoder_alone import DecoderAlone, Speech
from edgestt.pipeline.detector import Detector
from edgestt.pipeline.file_passes import FilePasses
from edgestt.pipeline.gate import Gate, Passes
from edgestt.pipeline.letters import AcousticRunner
from edgestt.pipeline.live_passes import LivePasses
from edgestt.pipeline.passes import FirstPass
from edgestt.pipeline.placement import Placement
from edgestt.results import Result, Segment

_PIECE_FRAMES = 1 << 15  # A long array is taken in pieces, so that no stage holds a copy of all of it.


def as_array(samples: Any) -> np.ndarray:
    try:
        return np.asarray(samples)
    except ValueError as error:
        raise AudioError(f"the samples do not make an array: {error}") from error


class Stream:
    """Made by `Recognizer.stream`. Different streams may run on different threads at once."""

    def __init__(self, placement: Placement, speech: Speech, live: bool, passes: int, gate: bool) -> None:
        self._placement = placement
        self._speech = speech
        self._pass_count = passes
        self._clock = Clock()
        self._runner = AcousticRunner(placement, self._clock)
        settings = speech.settings_in(speech.language)
        self._encodes_twice = live or bool(settings.vocabulary.phrases)
        new_passes: Callable[[], Passes]
        if placement.model.acoustic is None:
            new_passes = functools.partial(DecoderAlone, placement, self._clock, speech)
        else:
            two_passes = LivePasses if self._encodes_twice else FilePasses
            new_passes = functools.partial(FirstPass if passes == 1 else two_passes, self._runner, settings, live)
        sample_rate = placement.model.features.sample_rate
        self._gate = Gate(
            new_passes=new_passes,
            detector=Detector(sample_rate) if gate else None,
            sample_rate=sample_rate,
            silence_seconds=settings.endpoints.silence_seconds,
            live=live,
            clock=self._clock,
        )
        self._intake: Intake | None = None
        self._pcm = PcmDecoder(PcmFormat(placement.model.features.sample_rate, 1, "s16le"))
        self._frames = 0
        self._segments: list[Segment] = []
        self._last_end = 0.0
        self._finished = False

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
            for start in range(0, len(block), _PIECE_FRAMES):
                with self._clock.timing("read"):
                    piece = block[start : start + _PIECE_FRAMES]
                    converted = intake.push(piece)
                self._frames += len(piece)
                self._keep(self._gate.push(converted, self._seconds()))

    def partial(self) -> Result:
        """The text so far. Its last segment may still change."""
        with self._clock.timing():
            current = self._gate.shown(self._seconds())
        return self._result((*self._segments, *current))

    def take_segments(self) -> list[Segment]:
        """Hand over the segments that have ended. Later results leave them out, so an endless stream stays small."""
        taken, self._segments = self._segments, []
        return taken

    def set_beam_width(self, width: int) -> None:
        """Narrow the search to save time, or widen it again up to the recognizer's width."""
        check_beam_width(width)
        self._gate.set_effort(beam_width=width)

    def finish(self) -> Result:
        """End the audio, and return the final text."""
        if self._intake and not self._finished:
            with self._clock.timing():
                with self._clock.timing("read"):
                    rest = self._intake.finish()
                self._keep(self._gate.push(rest, self._seconds()))
                self._keep(self._gate.finish(self._seconds()))
        self._finished = True
        return self._result(tuple(self._segments))

    def _keep(self, segments: list[Segment]) -> None:
        """Each passage is aligned alone, so its first word may begin before the last one's has ended."""
        for segment in segments:
            words = []
            for word in segment.words:
                words.append(replace(word, start=max(word.start, self._last_end), end=max(word.end, self._last_end)))
                self._last_end = words[-1].end
            best = replace(segment.alternatives[0], words=tuple(words))
            self._segments.append(replace(segment, alternatives=(best, *segment.alternatives[1:])))

    def _hurry(self, is_hurried: bool) -> None:
        self._gate.set_effort(is_hurried=is_hurried)

    def _hypotheses(self, count: int, as_if_ended: bool) -> list[Hypothesis]:
        """The first pass's best texts for the current segment, letter by letter. The stream can go on."""
        passes = self._gate.passes
        assert isinstance(passes, FirstPass), "it is for streams with no gate"
        if as_if_ended and self._intake:
            return passes.as_if_ended(copy.deepcopy(self._intake).finish(), self._seconds()).search.best(
                count, ending=True
            )
        return passes.segmenter.search.best(count, ending=as_if_ended)

    def _accept(self, samples: Any, sample_rate: int | None) -> tuple[np.ndarray, Intake]:
        target = self._placement.model.features.sample_rate
        rate = (self._intake.sample_rate if self._intake else target) if sample_rate is None else sample_rate
        if not isinstance(rate, numbers.Real) or not float(rate).is_integer():
            raise AudioError(f"the sample rate must be a whole number, not {rate!r}")
        is_bytes = isinstance(samples, bytes | bytearray) or (isinstance(samples, memoryview) and samples.format == "B")
        block = np.empty(0, np.float32) if is_bytes else to_floats(as_array(samples))
        if not is_sample(block).all():
            raise AudioError("some samples are infinite or not numbers; check the sample format")
        if block.ndim not in (1, 2):
            raise AudioError(f"samples must have the shape [frames] or [frames, channels], not {list(block.shape)}")
        block = block[:, None] if block.ndim == 1 else block
        intake = self._intake or Intake(int(rate), block.shape[1], target)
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
        programs, encoder = self._runner.programs, self._placement.encoder
        placement = self._placement.delegates(self._pass_count, self._encodes_twice)
        if "acoustic" in placement:
            placement["acoustic"] = programs[-1].delegate
        return Result(
            segments=segments,
            audio_seconds=self._seconds(),
            compute_seconds=self._clock.total,
            stages=dict(self._clock.stages),
            model=self._placement.model.name,
            board=self._placement.board.name,
            delegate=programs[-1].delegate,
            device=", then ".join(program.device for program in programs),
            frontend_device=encoder.program.device if encoder else "CPU (NumPy)",
            placement=placement,
            language=self._speech.language,
        )
