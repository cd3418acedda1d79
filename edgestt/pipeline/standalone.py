"""The pipeline of a model with no CTC first pass. Its text comes when the gate closes."""

import math
from dataclasses import replace

import numpy as np

from edgestt.decoding.attention.state import AttentionDecoder
from edgestt.decoding.attention.timestamps import TokenAligner
from edgestt.decoding.phrases.stages import verify_text
from edgestt.decoding.phrases.verifier import Verifier
from edgestt.decoding.standalone import detect_language, timed_words
from edgestt.features.frames import EncoderFrames
from edgestt.features.logmel import BLOCK_SAMPLES, BLOCK_SECONDS
from edgestt.features.windows import LONGEST_CHUNK, AudioBuffer
from edgestt.pipeline.clock import Clock
from edgestt.pipeline.encoder import Encoder
from edgestt.pipeline.languages import LanguageState
from edgestt.pipeline.pipelines import Effort
from edgestt.results import Alternative, Segment

# In blocks of 20 ms.
_CLOSING_SILENCE = 20
_SHORTEST_CHUNK = 200  # In less, the decoder is apt to take a lone word for noise.
_PAUSE = 12
_EARLIEST_CUT = 0.55  # Of the longest chunk.


class StandalonePipeline:
    def __init__(
        self, encoder: Encoder, decoder: AttentionDecoder, aligner: TokenAligner, language: LanguageState, clock: Clock
    ) -> None:
        self._encoder = encoder
        self._decoder = decoder
        self._aligner = aligner
        self._language = language
        self._clock = clock
        longest_segment = language.settings.endpoints.longest_seconds / BLOCK_SECONDS
        self._longest = round(min(LONGEST_CHUNK - _CLOSING_SILENCE, longest_segment))
        self._audio = AudioBuffer()

    def push(self, samples: np.ndarray) -> list[Segment]:
        self._audio = self._audio.plus(samples)
        segments = []
        while self._audio.whole_blocks - self._audio.first_block > self._longest:
            segments += self._chunk(self._quietest_block())
        return segments

    def finish(self) -> list[Segment]:
        return self._chunk(self._audio.begun_blocks) if len(self._audio.samples) else []

    def partial(self) -> list[Segment]:
        return []

    def has_whole_phrase(self) -> bool:
        return False

    def set_effort(self, effort: Effort) -> None:
        """It has nothing to give up."""

    def _quietest_block(self) -> int:
        first, start = self._audio.first_block, round(_EARLIEST_CUT * self._longest)
        power = _power(self._audio.cut(first + start, first + self._longest))
        return first + start + int(np.convolve(power, np.ones(_PAUSE), "valid").argmin()) + _PAUSE // 2

    def _chunk(self, stop: int) -> list[Segment]:
        first = self._audio.first_block
        samples = self._audio.cut(first, stop)
        power = _power(samples)[: max(1, self._audio.whole_blocks - first)]
        self._audio = self._audio.since(stop)
        with self._decoder.turn:
            with self._clock.timing("frontend"):
                blocks = max(stop - first + _CLOSING_SILENCE, _SHORTEST_CHUNK)
                frames = self._encoder(AudioBuffer(samples).cut(0, blocks), start_seconds=first * BLOCK_SECONDS)
            with self._clock.timing("decode"):
                return self._decode(frames, power)

    def _decode(self, frames: EncoderFrames, power: np.ndarray) -> list[Segment]:
        state = self._decoder.begin(frames)
        likeliest, no_speech = detect_language(state)
        language = self._language.code or likeliest
        state, settings = replace(state, language=language), self._language.settings_in(language)
        words = timed_words(state, self._aligner, settings.vocabulary, power, no_speech)
        self._decoder.release_memory()
        if not words:
            return []
        self._language.code = language
        offset = frames.start_seconds
        words = [replace(word, start=round(word.start + offset, 3), end=round(word.end + offset, 3)) for word in words]
        score = sum(math.log(max(word.confidence, 1e-3)) for word in words)
        free = Segment((Alternative(settings.vocabulary.spellings.applied(words), score),))
        if grammar := settings.vocabulary.phrases:
            return verify_text(Verifier(settings, grammar), free, state)
        return [free]


def _power(samples: np.ndarray) -> np.ndarray:
    """Of each block."""
    return np.asarray(samples.reshape(-1, BLOCK_SAMPLES).var(axis=1))
