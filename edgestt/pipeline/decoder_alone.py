"""One run of speech through a model with no acoustic network. Its text comes when the gate closes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from edgestt.decoding.alignment import Letters
from edgestt.decoding.judge import Judge
from edgestt.decoding.proposals import as_if_heard
from edgestt.decoding.reading import Reading
from edgestt.decoding.segments import SearchSettings
from edgestt.decoding.unchecked import listen_first, timed_words
from edgestt.features.logmel import FRAME_SAMPLES, SAMPLE_RATE
from edgestt.features.windows import LONGEST_PASSAGE, HeldAudio
from edgestt.pipeline.clock import Clock
from edgestt.pipeline.placement import Placement
from edgestt.results import Alternative, Segment, Word

# In frames of 20 ms.
_CLOSING_SILENCE = 20
_SHORTEST_PASSAGE = 200  # In less, the decoder is apt to take a lone word for noise.
_PAUSE = 12
_EARLIEST_CUT = 0.55  # Of the longest passage.


@dataclass
class Speech:
    """What a stream's runs share. Its `language`, unless it was given, is that of the first speech."""

    language: str | None
    settings_in: Callable[[str | None], SearchSettings]


class DecoderAlone:
    """`seconds` is always how much audio the run has had."""

    def __init__(self, placement: Placement, clock: Clock, speech: Speech) -> None:
        self._placement = placement
        self._clock = clock
        self._speech = speech
        settings = speech.settings_in(speech.language)
        self._longest = round(
            min(LONGEST_PASSAGE - _CLOSING_SILENCE, settings.endpoints.longest_seconds / settings.frame_seconds)
        )
        self._held = HeldAudio()

    def push(self, samples: np.ndarray, seconds: float) -> list[Segment]:
        self._held = self._held.plus(samples)
        segments = []
        while self._held.whole_frames - self._held.first_frame > self._longest:
            with self._placement.decoder.turn:
                segments += self._passage(self._quietest_frame(), seconds)
        return segments

    def finish(self, seconds: float) -> list[Segment]:
        with self._placement.decoder.turn:
            return self._passage(self._held.begun_frames, seconds) if len(self._held.samples) else []

    def shown(self, seconds: float) -> list[Segment]:
        return []

    def has_whole_phrase(self, seconds: float) -> bool:
        return False

    def set_effort(self, beam_width: int | None, is_hurried: bool) -> None:
        """It has nothing to give up."""

    def _quietest_frame(self) -> int:
        first, start = self._held.first_frame, round(_EARLIEST_CUT * self._longest)
        power = self._held.cut(first + start, first + self._longest).reshape(-1, FRAME_SAMPLES).var(axis=1)
        return first + start + int(np.convolve(power, np.ones(_PAUSE), "valid").argmin()) + _PAUSE // 2

    def _passage(self, stop: int, seconds: float) -> list[Segment]:
        first, placement = self._held.first_frame, self._placement
        samples = self._held.cut(first, stop)
        self._held = self._held.since(stop)
        assert placement.encoder
        with self._clock.timing("frontend"):
            length = max(stop - first + _CLOSING_SILENCE, _SHORTEST_PASSAGE)
            frames = placement.encoder(HeldAudio(samples).cut(0, length))
        with self._clock.timing("decode"):
            reading = placement.decoder.begin(frames)
            likeliest, no_speech = listen_first(reading)
            language = self._speech.language or likeliest
            reading, settings = replace(reading, language=language), self._speech.settings_in(language)
            offset = first * FRAME_SAMPLES / SAMPLE_RATE
            whole_frames = max(1, min(stop - first, math.floor((seconds - offset) * SAMPLE_RATE / FRAME_SAMPLES)))
            power = samples.reshape(-1, FRAME_SAMPLES).var(axis=1)[:whole_frames]
            words = timed_words(reading, placement.timing, settings.vocabulary, power, no_speech)
            placement.decoder.rest()
            if not words:
                return []
            self._speech.language = language
            words = [
                replace(word, start=round(word.start + offset, 3), end=round(word.end + offset, 3)) for word in words
            ]
            score = sum(math.log(max(word.confidence, 1e-3)) for word in words)
            free = Segment((Alternative(settings.vocabulary.spellings.applied(words), score),))
            return _judged(free, reading, settings) if settings.vocabulary.phrases else [free]


def _judged(free: Segment, reading: Reading, settings: SearchSettings) -> list[Segment]:
    """The decoder's own spelling stands in for the letters. Listed words are spread evenly over its words' time."""
    alphabet = settings.vocabulary.alphabet
    letters = Letters.of(as_if_heard([word.word for word in free.words], alphabet), 0, alphabet)
    judge = Judge(settings, letters, found=[])
    proposals = judge.by_decoder(free.words, reading)[:1]
    segments = judge.segments(proposals, [free], math.inf)
    pace = (free.end - free.start) / (len(letters.scores) * settings.frame_seconds)

    def timed(word: Word) -> Word:
        start, end = (round(free.start + pace * time, 3) for time in (word.start, word.end))
        return replace(word, start=start, end=end, confidence=free.confidence)

    if not proposals:
        return segments
    return [
        replace(each, alternatives=(Alternative(tuple(map(timed, each.words)), free.alternatives[0].score),))
        for each in segments
    ]
