"""A plain Whisper's words for an excerpt. The decoder's own attention times them."""

from dataclasses import replace

import numpy as np

from edgestt.decoding.attention import notes
from edgestt.decoding.attention.state import AttentionDecoder, DecoderState
from edgestt.decoding.attention.timestamps import TokenAligner
from edgestt.decoding.scoring import TextScorer
from edgestt.decoding.settings import DecodingSettings
from edgestt.decoding.tokens import speech
from edgestt.decoding.tokens.scoring import TokenScorer
from edgestt.decoding.tokens.search import TokenBeamSearch
from edgestt.decoding.tokens.words import timed_words
from edgestt.features.frames import EncoderFrames
from edgestt.features.logmel import BLOCK_SAMPLES, BLOCK_SECONDS, block_power
from edgestt.features.windows import LONGEST_CHUNK, AudioBuffer
from edgestt.pipeline.clock import Clock
from edgestt.pipeline.encoder import Encoder
from edgestt.pipeline.languages import LanguageState
from edgestt.pipeline.standalone.passage import Excerpt, Passage
from edgestt.results import Word

_CLOSING_BLOCKS = 20  # Of silence.
_FEWEST_BLOCKS = 200  # In less, the decoder is apt to take a lone word for noise.
_TOKENS_PER_SECOND = 14  # Some scripts take several to a letter.
_SPARE_TOKENS = 8
_SILENCE_SHARE = 0.002


class WhisperTranscriber:
    longest_seconds = (LONGEST_CHUNK - _CLOSING_BLOCKS) * BLOCK_SECONDS
    spells_numbers = False

    def __init__(self, encoder: Encoder, decoder: AttentionDecoder, aligner: TokenAligner) -> None:
        self.turn = decoder.turn
        self.release_memory = decoder.release_memory
        self._encoder = encoder
        self._decoder = decoder
        self._aligner = aligner

    def scorer(self, samples: np.ndarray) -> TextScorer:
        return TokenScorer(self._decoder.begin(self._encode(samples), "en"))

    def passage(self, excerpt: Excerpt, language: LanguageState, clock: Clock) -> Passage:
        with clock.timing("frontend"):
            frames = self._encode(excerpt.samples)
        with clock.timing("decode"):
            state = self._decoder.begin(frames, language.given)
            if excerpt.may_split and (parts := _parts_to_decode_alone(state, excerpt, language)):
                return Passage(TokenScorer(state), parts=parts)
            code = language.given or language.choose(notes.language_log_probs(state), excerpt.speech_seconds)
            state = replace(state, language=code, translates=language.translates)
            if excerpt.opening:
                state = replace(state, opening=TokenScorer(state).tokens_of(excerpt.opening))
            return Passage(TokenScorer(state), self._words(state, excerpt, language.settings_in(code)), code)

    def _encode(self, samples: np.ndarray) -> EncoderFrames:
        blocks = len(samples) // BLOCK_SAMPLES
        return self._encoder(AudioBuffer(samples).cut(0, max(blocks + _CLOSING_BLOCKS, _FEWEST_BLOCKS)))

    def _words(self, state: DecoderState, excerpt: Excerpt, settings: DecodingSettings) -> list[Word]:
        search = TokenBeamSearch(state, settings.vocabulary.hot_word_trie)
        best = search.best(round(_SPARE_TOKENS + _TOKENS_PER_SECOND * excerpt.seconds))
        if not best.tokens:
            return []
        features = notes.speech_features(state) | speech.text_features(best, excerpt.seconds)
        features |= speech.gate_features(excerpt.speech_seconds, excerpt.seconds)
        if not speech.is_speech(settings.classifiers["speech: attention"], features):
            return []
        power = block_power(excerpt.samples)
        *starts, last_end = self._aligner.frames(state, list(best.tokens), len(power))
        ends = [*starts[1:], last_end]
        # A token's turn begins where the last one's ends, even if a pause comes first.
        sounding = np.append(np.flatnonzero(power > _SILENCE_SHARE * power.max()), len(power))
        onsets = np.minimum(sounding[np.searchsorted(sounding, starts)], ends).tolist()
        spans = [(onset * BLOCK_SECONDS, end * BLOCK_SECONDS) for onset, end in zip(onsets, ends, strict=True)]
        pieces = [state.tokenizer.pieces[token] for token in best.tokens]
        return timed_words(pieces, best.log_probs, spans, settings.vocabulary.speller)


def _parts_to_decode_alone(state: DecoderState, excerpt: Excerpt, language: LanguageState) -> list[range]:
    """Its utterances, if they are to be translated or are not all in one language."""
    utterances = excerpt.utterances()
    if len(utterances) == 1:
        return []
    if language.translates:
        return utterances
    if language.given:
        return []
    scores = [notes.language_log_probs(state.between(each.start, each.stop)) for each in utterances]
    return utterances if len({language.likeliest(each) for each in scores}) > 1 else []
