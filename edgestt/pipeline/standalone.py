"""The pipeline of a model with no CTC first pass. Its text comes when the gate closes."""

import functools
import itertools
import math
from dataclasses import dataclass, replace

import numpy as np

from edgestt.decoding.attention.scoring import AttentionScorer
from edgestt.decoding.attention.state import AttentionDecoder, DecoderState
from edgestt.decoding.attention.timestamps import TokenAligner
from edgestt.decoding.phrases.utterance import Spoken, Utterance
from edgestt.decoding.phrases.verifier import Verifier
from edgestt.decoding.scoring import text_of_words
from edgestt.decoding.standalone import language_log_probs, skipped_stretches, spread, timed_words
from edgestt.features.logmel import BLOCK_SAMPLES, BLOCK_SECONDS, SAMPLE_RATE
from edgestt.features.windows import LONGEST_CHUNK, AudioBuffer
from edgestt.pipeline.clock import Clock
from edgestt.pipeline.encoder import Encoder
from edgestt.pipeline.languages import LanguageState
from edgestt.pipeline.pipelines import Effort
from edgestt.pipeline.vad import speech_mask
from edgestt.results import Alternative, Segment, Word

# In blocks of 20 ms.
_CLOSING_SILENCE = 20
_SHORTEST_CHUNK = 200  # In less, the decoder is apt to take a lone word for noise.
_UTTERANCE_PAUSE = 16
_SHORTEST_UTTERANCE = 50  # Of speech.
_PAUSE = 12
_EARLIEST_CUT = 0.55  # Of the longest chunk.
_RETRIES = 3


@dataclass(frozen=True)
class _Passage:
    """Words, and the decoder that wrote them."""

    words: list[Word]
    state: DecoderState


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

    def finish(self, silent_seconds: float) -> list[Segment]:
        return self._chunk(self._audio.begun_blocks) if len(self._audio.samples) else []

    def partial(self) -> list[Segment]:
        return []

    def has_whole_phrase(self) -> bool:
        return False

    def samples_wanted(self) -> int:
        return 0

    def set_effort(self, effort: Effort) -> None:
        """It has nothing to give up."""

    def _quietest_block(self) -> int:
        first, start = self._audio.first_block, round(_EARLIEST_CUT * self._longest)
        power = _power(self._audio.cut(first + start, first + self._longest))
        return first + start + int(np.convolve(power, np.ones(_PAUSE), "valid").argmin()) + _PAUSE // 2

    def _chunk(self, stop: int) -> list[Segment]:
        first = self._audio.first_block
        samples = self._audio.cut(first, max(first + 1, min(stop, self._audio.whole_blocks)))
        self._audio = self._audio.since(stop)
        with self._clock.timing("gate"):
            is_speech = speech_mask(samples, SAMPLE_RATE, BLOCK_SAMPLES)
        with self._decoder.turn:
            passages = self._passages(AudioBuffer(samples), is_speech, range(len(is_speech)), _RETRIES)
            with self._clock.timing("decode"):
                segments = self._segments(passages, offset=first * BLOCK_SECONDS)
            self._decoder.release_memory()
        return segments

    def _passages(self, audio: AudioBuffer, is_speech: np.ndarray, blocks: range, retries: int) -> list[_Passage]:
        """The decoder may skip sentences, or stop early. So speech that its text does not cover is decoded alone."""
        own_speech, samples = is_speech[blocks.start : blocks.stop], audio.cut(blocks.start, blocks.stop)
        with self._clock.timing("frontend"):
            frames = self._encoder(AudioBuffer(samples).cut(0, max(len(blocks) + _CLOSING_SILENCE, _SHORTEST_CHUNK)))
        with self._clock.timing("decode"):
            state = self._decoder.begin(frames, self._language.given)
            parts = self._parts_to_decode_alone(state, own_speech) if retries == _RETRIES else []
            passage = _Passage([], state) if parts else self._decode(state, samples, own_speech.sum() * BLOCK_SECONDS)
        passages = [replace(passage, words=[word]) for word in _shifted(passage.words, blocks.start * BLOCK_SECONDS)]
        if passages and retries and not self._language.translates:  # A translation does not keep to the words' times.
            parts = skipped_stretches(passage.words, own_speech)
        for part in parts:
            passages += self._passages(audio, is_speech, blocks[part.start : part.stop], retries - 1)
        return sorted(passages, key=lambda each: each.words[0].start)

    def _parts_to_decode_alone(self, state: DecoderState, is_speech: np.ndarray) -> list[range]:
        """Its utterances, if they are to be translated or are not all in one language."""
        utterances = _utterances(is_speech)
        if len(utterances) == 1:
            return []
        if self._language.translates:
            return utterances
        if self._language.given:
            return []
        scores = [language_log_probs(state.between(each.start, each.stop)) for each in utterances]
        return utterances if len({self._language.likeliest(each) for each in scores}) > 1 else []

    def _decode(self, state: DecoderState, samples: np.ndarray, speech_seconds: float) -> _Passage:
        language = self._language.given or self._language.choose(language_log_probs(state), speech_seconds)
        state = replace(state, language=language, translates=self._language.translates)
        words = timed_words(state, self._aligner, self._language.settings_in(language), _power(samples), speech_seconds)
        if words:
            self._language.note(language, speech_seconds)
        return _Passage(words, state)

    def _segments(self, passages: list[_Passage], offset: float) -> list[Segment]:
        segments = []
        for language, group in itertools.groupby(passages, lambda each: each.state.language):
            own = list(group)
            settings = self._language.settings_in(language)
            words = _shifted([word for passage in own for word in passage.words], offset)
            score = sum(math.log(max(word.confidence, 1e-3)) for word in words)
            found = [Segment((Alternative(settings.vocabulary.spellings.applied(words), score),))]
            if grammar := settings.vocabulary.phrases:
                heard = [text_of_words(found[0].words)]
                utterance = Utterance(
                    heard, [AttentionScorer(own[0].state)], functools.partial(_timed_evenly, found[0])
                )
                found = Verifier(settings, grammar).verify(utterance, free=found)
            segments += [replace(segment, language=language) for segment in found]
        return segments


def _timed_evenly(free: Segment, spoken: Spoken) -> list[Word]:
    return spread(list(spoken), "", free.start, free.end, free.confidence)


def _utterances(is_speech: np.ndarray) -> list[range]:
    """The blocks, cut in the middle of each pause that has enough speech on both sides."""
    cuts, voiced = [0], np.flatnonzero(is_speech)
    for before, after in itertools.pairwise(voiced.tolist()):
        is_between = after - before > _UTTERANCE_PAUSE
        if is_between and min(is_speech[cuts[-1] : after].sum(), is_speech[after:].sum()) >= _SHORTEST_UTTERANCE:
            cuts.append((before + after) // 2)
    return list(itertools.starmap(range, itertools.pairwise([*cuts, len(is_speech)])))


def _shifted(words: list[Word], seconds: float) -> list[Word]:
    return [replace(word, start=round(word.start + seconds, 3), end=round(word.end + seconds, 3)) for word in words]


def _power(samples: np.ndarray) -> np.ndarray:
    """Of each block."""
    return np.asarray(samples.reshape(-1, BLOCK_SAMPLES).var(axis=1))
