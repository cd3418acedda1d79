"""Run the first pass, and cut its speech into chunks for the second. Only here do files and live audio differ."""

import contextlib
import functools
import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace

import numpy as np

from edgestt.decoding.chunk import Chunk, Ending
from edgestt.decoding.ctc.alignment import CtcLogProbs
from edgestt.decoding.ctc.segmenter import Segmenter
from edgestt.decoding.settings import DecodingSettings
from edgestt.features.frames import EncoderFrames
from edgestt.features.logmel import BLOCK_SECONDS
from edgestt.features.steps import StepSpec
from edgestt.features.windows import SHORTEST_WINDOW, TAIL, AudioBuffer, block_at, whole_steps
from edgestt.pipeline.clock import Clock
from edgestt.pipeline.cuts import (
    BEFORE_SPEECH_SECONDS,
    WINDOW_SECONDS,
    endings,
    reaching_past,
    widest_pause,
    words_from,
)
from edgestt.pipeline.encoder import Encoder
from edgestt.pipeline.first_pass import AcousticModel, FirstPass, FirstPassOutput
from edgestt.results import Segment, Word

_EDGE_SECONDS = 0.48  # At a window's end the CTC scores are not to be trusted.
_SLACK_SECONDS = 2.0  # A file's last window takes so much more, rather than leave a scrap.
_AFTER_SPEECH_SECONDS = 0.4
_CLOSING_SILENCE_SECONDS = 0.2


@dataclass(frozen=True)
class _CutWindow:
    """A window that has been through the networks, and the pause at which it is cut."""

    audio: AudioBuffer
    frames: EncoderFrames
    probabilities: np.ndarray
    log_probs: CtcLogProbs
    cut_seconds: float


class FileChunker:
    """Both passes read the same encoder frames, so most audio is encoded once. Each window restarts the LSTM.

    A window's chunk is given while the other threads encode the next window. So they need not wait for the search
    and the decoder, much of whose work cannot be shared.
    """

    def __init__(
        self, encoder: Encoder, steps: StepSpec, acoustic: AcousticModel, settings: DecodingSettings, clock: Clock
    ) -> None:
        self.segmenter = Segmenter.start(settings)
        self._encoder = encoder
        self._steps = steps
        self._acoustic = acoustic
        self._settings = settings
        self._clock = clock
        self._audio = AudioBuffer()
        self._start_seconds = 0.0
        self._waiting: _CutWindow | None = None

    def push(self, samples: np.ndarray) -> Iterator[Chunk]:
        self._audio = self._audio.plus(samples)
        while self._audio.whole_blocks >= block_at(self._start_seconds + WINDOW_SECONDS + _SLACK_SECONDS):
            blocks = block_at(WINDOW_SECONDS - _EDGE_SECONDS)
            frames = yield from self._encode_behind_last_chunk(blocks + block_at(_EDGE_SECONDS))
            probabilities = self._probabilities(frames, blocks)
            log_probs = _log_probs(probabilities, self._start_seconds, self._settings)
            cut = widest_pause(log_probs)
            self._waiting = _CutWindow(self._audio, frames, probabilities, log_probs, cut_seconds=cut)
            self._start_seconds, self._audio = cut, self._audio.since(block_at(cut))

    def finish(self) -> Iterator[Chunk]:
        if not len(self._audio.samples):
            return
        look_ahead = self._steps.look_ahead
        blocks = whole_steps(self._audio.begun_blocks + TAIL - block_at(self._start_seconds))
        if blocks + look_ahead > SHORTEST_WINDOW:  # Padding is no longer free, so the tail serves as the look-ahead.
            blocks -= min(look_ahead, TAIL // 2)
        frames = yield from self._encode_behind_last_chunk(max(blocks + look_ahead, SHORTEST_WINDOW))
        probabilities = self._probabilities(frames, blocks)
        with self._clock.timing("decode"):
            ended = self.segmenter.push(probabilities) + self.segmenter.end()
        yield Chunk(
            audio=self._audio,
            encode=lambda: frames,
            encode_alone=functools.partial(_encode_alone, self._encoder, self._audio),
            log_probs=_log_probs(probabilities, self._start_seconds, self._settings),
            words=words_from(self._start_seconds, ended),
            cut_seconds=math.inf,
            endings=endings(ended, current=[]),
        )

    def partial(self) -> list[Segment]:
        with self._clock.timing("decode"):
            return self.segmenter.partial()

    def has_whole_phrase(self) -> bool:
        return False

    def _encode_behind_last_chunk(self, blocks: int) -> Generator[Chunk, None, EncoderFrames]:
        """Yield the chunk of the window that waits, if one does, and return the next window's frames."""
        first = block_at(self._start_seconds)
        with contextlib.ExitStack() as background:
            with self._clock.timing("frontend"):
                samples = self._audio.cut(first, first + blocks)
                frames = background.enter_context(self._encoder.running(samples, self._start_seconds))
            if window := self._waiting:
                self._waiting = None
                yield self._chunk(window)
            with self._clock.timing("frontend"):
                background.close()
                return frames()

    def _probabilities(self, frames: EncoderFrames, blocks: int) -> np.ndarray:
        """The CTC probabilities for a window's first so many blocks."""
        with self._clock.timing("frontend"):
            steps = self._steps.steps(frames.values, 0, blocks)
        return self._acoustic.run(steps, self._acoustic.network.initial_state(), self._clock)[0]

    def _chunk(self, window: _CutWindow) -> Chunk:
        start, cut = window.frames.start_seconds, window.cut_seconds
        before_cut, after_cut = np.split(window.probabilities, [len(window.log_probs.between(start, cut).scores)])
        self._force_word_boundary(before_cut)
        with self._clock.timing("decode"):
            ended = self.segmenter.push(before_cut)
            current = self.segmenter.current()
            ahead = self.segmenter.fork()
            further = ahead.push(after_cut) + ahead.current()
        words, stop = reaching_past(cut, words_from(start, ended + further), start)
        return Chunk(
            audio=window.audio,
            encode=lambda: window.frames.until(stop),
            encode_alone=functools.partial(_encode_alone, self._encoder, window.audio),
            log_probs=window.log_probs.between(start, stop),
            words=words,
            cut_seconds=cut,
            endings=endings(ended, current),
        )

    def _force_word_boundary(self, probabilities: np.ndarray) -> None:
        """The next window will not begin with a space, so this one ends with it."""
        if (space := self._settings.vocabulary.alphabet.space) >= 0:
            probabilities[-1] = 0
            probabilities[-1, space] = 1


class LiveChunker:
    """The first pass has short windows of its own, so each chunk is encoded again. A chunk ends with its segment."""

    def __init__(self, first_pass: FirstPass, encoder: Encoder, settings: DecodingSettings) -> None:
        self.segmenter = first_pass.segmenter
        self.partial = first_pass.partial
        self.has_whole_phrase = first_pass.has_whole_phrase
        self._first_pass = first_pass
        self._encoder = encoder
        self._settings = settings
        self._audio = AudioBuffer()
        self._start_seconds = 0.0
        self._probabilities = np.empty((0, len(settings.vocabulary.alphabet.labels) + 1), np.float32)

    @property
    def _held_seconds(self) -> float:
        return round(len(self._probabilities) * self._settings.frame_seconds, 3)

    @property
    def _now_seconds(self) -> float:
        """How far the first pass has come."""
        return round(self._start_seconds + self._held_seconds, 3)

    def push(self, samples: np.ndarray) -> Iterator[Chunk]:
        self._audio = self._audio.plus(samples)
        for output in self._first_pass.push(samples):
            yield from self._take(output)

    def finish(self) -> Iterator[Chunk]:
        for output in self._first_pass.finish():
            yield from self._take(output)
        yield from map(self._end_segment, endings(self._first_pass.end(), current=[]))

    def _take(self, output: FirstPassOutput) -> Iterator[Chunk]:
        self._probabilities = np.concatenate([self._probabilities, output.probabilities])
        if not output.ended and self._held_seconds < WINDOW_SECONDS:
            return
        current = self.segmenter.current()
        yield from map(self._end_segment, endings(output.ended, current))
        self._skip_silence(words_from(self._start_seconds, current))
        while self._held_seconds >= WINDOW_SECONDS:
            cut = widest_pause(_log_probs(self._probabilities, self._start_seconds, self._settings))
            words, stop = reaching_past(cut, words_from(self._start_seconds, current), self._start_seconds)
            yield self._chunk(words, stop_seconds=min(stop, self._now_seconds), cut_seconds=cut)
            self._move_to(cut)

    def _end_segment(self, ending: Ending) -> Chunk:
        stop = min(ending.limit_seconds, ending.segment.end + _AFTER_SPEECH_SECONDS, self._now_seconds)
        stop = self._on_a_frame(max(self._start_seconds, stop))
        words = words_from(self._start_seconds, [ending.segment])
        self._skip_silence(words, latest_seconds=stop)
        chunk = self._chunk(words, stop_seconds=stop, cut_seconds=math.inf)
        self._move_to(stop)
        return replace(chunk, endings=[Ending(ending.segment, math.inf)])

    def _chunk(self, words: list[Word], stop_seconds: float, cut_seconds: float) -> Chunk:
        start = self._start_seconds
        return Chunk(
            audio=self._audio,
            encode=functools.partial(_encode_alone, self._encoder, self._audio, start, stop_seconds),
            encode_alone=functools.partial(_encode_alone, self._encoder, self._audio),
            log_probs=_log_probs(self._probabilities, start, self._settings).between(start, stop_seconds),
            words=words,
            cut_seconds=cut_seconds,
        )

    def _skip_silence(self, words: list[Word], latest_seconds: float = math.inf) -> None:
        speech_start = words[0].start if words else self._now_seconds - _EDGE_SECONDS
        self._move_to(max(self._start_seconds, min(speech_start - BEFORE_SPEECH_SECONDS, latest_seconds)))

    def _move_to(self, seconds: float) -> None:
        self._probabilities = self._probabilities[
            round((seconds - self._start_seconds) / self._settings.frame_seconds) :
        ]
        self._start_seconds = self._on_a_frame(seconds)
        self._audio = self._audio.since(block_at(seconds))

    def _on_a_frame(self, seconds: float) -> float:
        frame_seconds = self._settings.frame_seconds
        return round(round(seconds / frame_seconds) * frame_seconds, 3)


def _encode_alone(encoder: Encoder, audio: AudioBuffer, start_seconds: float, stop_seconds: float) -> EncoderFrames:
    """The stream may hold more audio by now, but what the decoder reads must not depend on that."""
    speech = AudioBuffer(audio.between(start_seconds, stop_seconds))
    seconds = max(stop_seconds - start_seconds + _CLOSING_SILENCE_SECONDS, SHORTEST_WINDOW * BLOCK_SECONDS)
    return encoder(speech.between(0, seconds), start_seconds)


def _log_probs(probabilities: np.ndarray, start_seconds: float, settings: DecodingSettings) -> CtcLogProbs:
    first_frame = round(start_seconds / settings.frame_seconds)
    return CtcLogProbs.of(probabilities, first_frame, settings.frame_seconds, settings.vocabulary.alphabet)
