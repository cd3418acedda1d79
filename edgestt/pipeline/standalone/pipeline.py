"""Cut a run of speech into chunks, and decode each whole. Its final text comes when the gate closes."""

import copy
import functools
import itertools
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edgestt.decoding.phrases.utterance import Spoken, Utterance
from edgestt.decoding.phrases.verifier import Verifier
from edgestt.decoding.scoring import text_of_words
from edgestt.decoding.settings import Opening
from edgestt.decoding.tokens.words import spread, with_figures
from edgestt.features.logmel import BLOCK_SAMPLES, BLOCK_SECONDS, SAMPLE_RATE, block_power
from edgestt.features.windows import AudioBuffer
from edgestt.pipeline.clock import Clock
from edgestt.pipeline.languages import LanguageState
from edgestt.pipeline.pipelines import Effort
from edgestt.pipeline.standalone.passage import Excerpt, Passage, Transcriber
from edgestt.pipeline.vad import speech_mask
from edgestt.results import Alternative, Segment, Word

_PAUSE_BLOCKS = 12
_EARLIEST_CUT = 0.55  # Of the longest chunk.
_CLOSING_SECONDS = 0.32  # Of the silence after the speech, so much is decoded.
_SKIPPED_SECONDS = 1.0  # Of speech with no text.
_RETRIES = 3
_PARTIAL_SECONDS = 0.5  # The least between two partial texts, and the most that one may cost.


@dataclass
class Pace:
    """The real-time factor of the last chunk in any stream."""

    rtf: float = 0.0


class StandalonePipeline:
    def __init__(
        self,
        transcriber: Transcriber,
        language: LanguageState,
        pace: Pace | None,
        clock: Clock,
        opening: Opening | None,
    ) -> None:
        """Only with a `pace` does it give partial text."""
        self._transcriber = transcriber
        self._language = language
        self._pace = pace
        self._clock = clock
        self._opening = opening or Opening("", 0.0)
        longest_seconds = min(transcriber.longest_seconds, language.settings.endpoints.longest_seconds)
        self._longest = math.floor(longest_seconds / BLOCK_SECONDS + 1e-6)
        self._audio = AudioBuffer()
        self._partial: list[Segment] = []
        self._partial_stop = 0
        self._rested_since = time.monotonic()

    def push(self, samples: np.ndarray) -> list[Segment]:
        self._audio = self._audio.plus(samples)
        segments = []
        while self._audio.whole_blocks - self._audio.first_block > self._longest:
            segments += self._final(self._quietest_block())
        return segments

    def finish(self, silent_seconds: float) -> list[Segment]:
        """If the gate heard no speech at all, it may be wrong, so all is decoded."""
        stop = self._audio.whole_blocks
        if silent_seconds < (stop - self._audio.first_block) * BLOCK_SECONDS:
            stop -= round(max(0.0, silent_seconds - _CLOSING_SECONDS) / BLOCK_SECONDS)
        return self._final(stop) if stop > self._audio.first_block else []

    def partial(self) -> list[Segment]:
        """The speech so far is decoded if that will be done before the utterance can end, and the stream has rested."""
        stop, started = self._audio.whole_blocks, time.monotonic()
        if not self._pace or (stop - self._partial_stop) * BLOCK_SECONDS < _PARTIAL_SECONDS:
            return self._partial
        cost = self._pace.rtf * (stop - self._audio.first_block) * BLOCK_SECONDS
        spare_seconds = min(_PARTIAL_SECONDS, self._language.settings.endpoints.silence_seconds / 2)
        if cost > spare_seconds or started - self._rested_since < _PARTIAL_SECONDS or not self._is_speaking():
            return self._partial
        if self._transcriber.turn.acquire(blocking=False):
            try:
                self._partial = self._decoded(stop, copy.copy(self._language), retries=0)
            finally:
                self._transcriber.turn.release()
            self._partial_stop, self._rested_since = stop, time.monotonic()
        return self._partial

    def has_whole_phrase(self) -> bool:
        return False

    def samples_wanted(self) -> int:
        return 0

    def set_effort(self, effort: Effort) -> None:
        """It has nothing to give up."""

    def _is_speaking(self) -> bool:
        return bool(speech_mask(self._audio.samples, SAMPLE_RATE, BLOCK_SAMPLES)[-_PAUSE_BLOCKS:].any())

    def _quietest_block(self) -> int:
        first, start = self._audio.first_block, round(_EARLIEST_CUT * self._longest)
        power = block_power(self._audio.cut(first + start, first + self._longest))
        return first + start + int(np.convolve(power, np.ones(_PAUSE_BLOCKS), "valid").argmin()) + _PAUSE_BLOCKS // 2

    def _final(self, stop: int) -> list[Segment]:
        with self._transcriber.turn:
            segments = self._decoded(stop, self._language, _RETRIES)
        self._audio = self._audio.since(stop)
        self._partial, self._partial_stop, self._rested_since = [], stop, time.monotonic()
        return segments

    def _decoded(self, stop: int, language: LanguageState, retries: int) -> list[Segment]:
        first, started = self._audio.first_block, time.monotonic()
        samples = self._audio.cut(first, stop)
        with self._clock.timing("gate"):
            is_speech = speech_mask(samples, SAMPLE_RATE, BLOCK_SAMPLES)
        opening = self._opening.text if first == 0 else ""
        excerpt = Excerpt(samples, is_speech, opening, may_split=retries > 0 and not opening)
        passages = self._passages(excerpt, first, language, retries)
        with self._clock.timing("decode"):
            segments = self._segments(passages)
        self._transcriber.release_memory()
        if self._pace:
            self._pace.rtf = (time.monotonic() - started) / max(1.0, excerpt.seconds)
        return segments

    def _passages(self, excerpt: Excerpt, first_block: int, language: LanguageState, retries: int) -> list[Passage]:
        """One for each word. A decoder may skip sentences, so speech that its text does not cover is decoded alone."""
        passage, offset = self._transcriber.passage(excerpt, language, self._clock), first_block * BLOCK_SECONDS
        passages, parts = [replace(passage, words=[_shifted(word, offset)]) for word in passage.words], passage.parts
        if passages:
            language.note(passage.language, excerpt.speech_seconds)
        if passages and retries and not language.translates:  # A translation does not keep to the words' times.
            parts = _skipped(passage.words, excerpt.is_speech, self._opening.end_seconds if excerpt.opening else 0)
        for part in parts:
            samples = excerpt.samples[part.start * BLOCK_SAMPLES : part.stop * BLOCK_SAMPLES]
            alone = Excerpt(samples, excerpt.is_speech[part.start : part.stop])
            passages += self._passages(alone, first_block + part.start, language, retries - 1)
        return sorted(passages, key=lambda each: each.words[0].start)

    def _segments(self, passages: list[Passage]) -> list[Segment]:
        segments = []
        for language, group in itertools.groupby(passages, lambda each: each.language):
            own = list(group)
            settings, heard = self._language.settings_in(language), [passage.words[0] for passage in own]
            words = with_figures(heard, language) if self._transcriber.spells_numbers else heard
            score = sum(math.log(max(word.confidence, 1e-3)) for word in words)
            found = [Segment((Alternative(settings.vocabulary.spellings.applied(words), score),))]
            if grammar := settings.vocabulary.phrases:
                timed = functools.partial(_timed_evenly, found[0])
                utterance = Utterance([text_of_words(heard)], [own[0].scorer], timed)
                found = Verifier(settings, grammar).verify(utterance, free=found)
            segments += [replace(segment, language=language) for segment in found]
        return segments


def _skipped(words: Sequence[Word], is_speech: np.ndarray, start_seconds: float) -> list[range]:
    """The blocks between words, or at either end, that hold much speech."""
    ends = [round(seconds / BLOCK_SECONDS) for seconds in (start_seconds, *(word.end for word in words))]
    starts = [*(round(word.start / BLOCK_SECONDS) for word in words), len(is_speech)]
    gaps = map(range, ends, starts)
    return [gap for gap in gaps if is_speech[gap.start : gap.stop].sum() * BLOCK_SECONDS >= _SKIPPED_SECONDS]


def _timed_evenly(free: Segment, spoken: Spoken) -> list[Word]:
    return spread(list(spoken), "", free.start, free.end, free.confidence)


def _shifted(word: Word, seconds: float) -> Word:
    return replace(word, start=round(word.start + seconds, 3), end=round(word.end + seconds, 3))
