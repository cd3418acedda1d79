"""Run the first pass on live audio, and cut its speech into chunks for the second."""

import functools
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from edgestt.decoding.chunk import Chunk, Ending
from edgestt.decoding.settings import DecodingSettings
from edgestt.features.logmel import BLOCK_SECONDS
from edgestt.features.steps import StepSpec
from edgestt.features.windows import TAIL, AudioBuffer, block_at, whole_steps
from edgestt.pipeline.chunking import EDGE_SECONDS, encode_alone, log_probs_of, unlabelled_ending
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
from edgestt.pipeline.first_pass import FirstPass, FirstPassOutput
from edgestt.results import Word

_AFTER_SPEECH_SECONDS = 0.4
_UNLABELLED_SECONDS = 0.8  # Enough for a word or two.
_PAUSE_SECONDS = 0.1  # Longer than most gaps between words.


class LiveChunker:
    """The first pass has short windows of its own, so each chunk is encoded again. A chunk ends with its segment.

    If the chunker `expects_decoder`, a run needs no last window: the first pass reads the rest from the frames that are
    encoded for the decoder.
    """

    def __init__(
        self, first_pass: FirstPass, encoder: Encoder, steps: StepSpec, settings: DecodingSettings, clock: Clock
    ) -> None:
        self.expects_decoder = True
        self.segmenter = first_pass.segmenter
        self.partial = first_pass.partial
        self.has_whole_phrase = first_pass.has_whole_phrase
        self.samples_wanted = first_pass.samples_wanted
        self._first_pass = first_pass
        self._encoder = encoder
        self._steps = steps
        self._settings = settings
        self._clock = clock
        self._audio = AudioBuffer()
        self._start_seconds = 0.0
        self._voice_end_seconds = -math.inf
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

    def finish(self, silent_seconds: float) -> Iterator[Chunk]:
        """The gate heard no speech in the last `silent_seconds`. Up to there, it counts even if it has no labels."""
        self._voice_end_seconds = round(self._audio.whole_blocks * BLOCK_SECONDS - silent_seconds, 3)
        # With a phrase list, the CTC scores often spare the decoder.
        if self.expects_decoder and not self._settings.vocabulary.phrases and math.isfinite(silent_seconds):
            yield from self._last_chunks_encoded_once()
        else:
            yield from self._last_chunks(self._first_pass.finish())

    def _last_chunks_encoded_once(self) -> Iterator[Chunk]:
        with self._clock.timing("decode"):
            words = words_from(self._start_seconds, self.segmenter.current())
        stop_block = self._audio.begun_blocks + TAIL
        if words:
            stop_block = min(stop_block, block_at(self._stop_after(words[-1].end - TAIL * BLOCK_SECONDS)) + TAIL)
        unheard_blocks = whole_steps(stop_block - block_at(self._now_seconds))
        if unheard_blocks <= 0 or not len(self._audio.samples):
            yield from self._last_chunks([])
            return
        start = self._on_a_frame(self._start_before(words))
        first = block_at(self._now_seconds - start)
        with self._clock.timing("second_pass"):
            frames = encode_alone(self._encoder, self._audio, start, self._now_seconds + unheard_blocks * BLOCK_SECONDS)
        output = self._first_pass.push_steps(self._steps.steps(frames.values, first, first + unheard_blocks))
        for chunk in self._last_chunks([output]):
            is_all = chunk.log_probs.start_seconds == start and chunk.log_probs.stop_seconds >= self._voice_end_seconds
            yield replace(chunk, encode=lambda: frames) if is_all else chunk

    def _start_before(self, words: list[Word]) -> float:
        """A run's first chunk takes a wake phrase, or what else the gate heard just before, though it has no labels."""
        speech_start = words[0].start if words else self._now_seconds - EDGE_SECONDS
        start, opening = speech_start - BEFORE_SPEECH_SECONDS, self._settings.opening
        if start < (opening.end_seconds + _PAUSE_SECONDS if opening else _UNLABELLED_SECONDS):
            return self._start_seconds
        return max(self._start_seconds, start)

    def _stop_after(self, last_label_end: float) -> float:
        return max(last_label_end + _AFTER_SPEECH_SECONDS, self._voice_end_seconds)

    def _last_chunks(self, outputs: Iterable[FirstPassOutput]) -> Iterator[Chunk]:
        for output in outputs:
            yield from self._take(output)
        yield from map(self._end_segment, endings(self._first_pass.end(), current=[]))
        if self._start_seconds == 0 and not (self._settings.opening or self._settings.vocabulary.phrases):
            whole = self._chunk([], stop_seconds=self._now_seconds, cut_seconds=math.inf)
            yield replace(whole, endings=unlabelled_ending(whole.log_probs))

    def _take(self, output: FirstPassOutput) -> Iterator[Chunk]:
        self._probabilities = np.concatenate([self._probabilities, output.probabilities])
        if not output.ended and self._held_seconds < WINDOW_SECONDS:
            return
        current = self.segmenter.current()
        yield from map(self._end_segment, endings(output.ended, current))
        self._skip_silence(words_from(self._start_seconds, current))
        while self._held_seconds >= WINDOW_SECONDS:
            cut = widest_pause(log_probs_of(self._probabilities, self._start_seconds, self._settings))
            words, stop = reaching_past(cut, words_from(self._start_seconds, current), self._start_seconds)
            yield self._chunk(words, stop_seconds=min(stop, self._now_seconds), cut_seconds=cut)
            self._move_to(cut)

    def _end_segment(self, ending: Ending) -> Chunk:
        stop = min(ending.limit_seconds, self._stop_after(ending.segment.end), self._now_seconds)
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
            encode=functools.partial(encode_alone, self._encoder, self._audio, start, stop_seconds),
            log_probs=log_probs_of(self._probabilities, start, self._settings).between(start, stop_seconds),
            words=words,
            cut_seconds=cut_seconds,
        )

    def _skip_silence(self, words: list[Word], latest_seconds: float = math.inf) -> None:
        self._move_to(min(self._start_before(words), max(self._start_seconds, latest_seconds)))

    def _move_to(self, seconds: float) -> None:
        self._probabilities = self._probabilities[
            round((seconds - self._start_seconds) / self._settings.frame_seconds) :
        ]
        self._start_seconds = self._on_a_frame(seconds)
        self._audio = self._audio.since(block_at(seconds))

    def _on_a_frame(self, seconds: float) -> float:
        frame_seconds = self._settings.frame_seconds
        return round(round(seconds / frame_seconds) * frame_seconds, 3)
