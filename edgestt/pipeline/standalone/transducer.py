"""A transducer's words for an excerpt. Their language is read from the text."""

import math
import threading
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgestt.decoding.scoring import TextScorer
from edgestt.decoding.tokens import speech
from edgestt.decoding.tokens.scoring import TokenScorer
from edgestt.decoding.tokens.search import Coverage, Hypothesis, TokenBeamSearch
from edgestt.decoding.tokens.words import timed_words
from edgestt.decoding.transducer.lattice import Lattice, TransducerState
from edgestt.decoding.transducer.networks import TransducerNetworks
from edgestt.families.classifiers import compressed
from edgestt.pipeline.clock import Clock
from edgestt.pipeline.languages import LanguageState
from edgestt.pipeline.standalone.passage import Excerpt, Passage
from edgestt.text.identification import language_log_probs
from edgestt.text.scripts import script_of

_MOST_CHUNKS = 2  # At once. More would only share the same cores.


class TransducerTranscriber:
    spells_numbers = True

    def __init__(self, networks: TransducerNetworks, languages: Sequence[str]) -> None:
        self.turn = threading.Semaphore(_MOST_CHUNKS)
        self.longest_seconds = networks.model.encoder.most_rows * networks.model.frame_seconds
        self._networks = networks
        self._languages = languages

    def scorer(self, samples: np.ndarray) -> TextScorer:
        return TokenScorer(self._begin(self._networks.encode(samples), frozenset()))

    def release_memory(self) -> None:
        """It reads all of its weights for each chunk."""

    def passage(self, excerpt: Excerpt, language: LanguageState, clock: Clock) -> Passage:
        with clock.timing("frontend"):
            frames = self._networks.encode(excerpt.samples)
        with clock.timing("decode"):
            state, settings = self._begin(frames, self._scripts(language)), language.settings
            if excerpt.opening:
                state = replace(state, opening=TokenScorer(state).tokens_of(excerpt.opening))
            search = TokenBeamSearch(state, settings.vocabulary.hot_word_trie, coverage=Coverage(may_be_empty=False))
            best = search.best(state.most_tokens)
            classifier = settings.classifiers["speech: transducer"]
            if not (best.tokens and speech.is_speech(classifier, _speech_features(state, best, excerpt))):
                return Passage(TokenScorer(state))
            code = language.given or self._language_of(state.tokenizer.decode(best.tokens), language, excerpt)
            pieces = [state.tokenizer.pieces[token] for token in best.tokens]
            spans = self._seconds(state.spans(best.tokens), pieces)
            words = timed_words(pieces, best.log_probs, spans, language.settings_in(code).vocabulary.speller)
            return Passage(TokenScorer(state), words, code)

    def _begin(self, frames: np.ndarray, scripts: frozenset[str]) -> TransducerState:
        return TransducerState(Lattice(self._networks, frames, self._networks.allowed_tokens(scripts)))

    def _scripts(self, language: LanguageState) -> frozenset[str]:
        """Those of the languages that were named, and of the hot words. With none, any may come."""
        named = [code for code in (language.given, *language.candidates) if code and code in self._languages]
        return (
            frozenset(map(script_of, named)) | language.settings.vocabulary.hot_word_scripts if named else frozenset()
        )

    def _language_of(self, text: str, language: LanguageState, excerpt: Excerpt) -> str | None:
        return language.choose(language_log_probs(text), excerpt.speech_seconds) if self._languages else None

    def _seconds(self, spans: list[tuple[int, int]], pieces: list[bytes]) -> list[tuple[float, float]]:
        """A mark may be written long after its word, so it takes no time."""
        frame_seconds = self._networks.model.frame_seconds
        timed: list[tuple[float, float]] = []
        for (start, end), piece in zip(spans, pieces, strict=True):
            is_mark = timed and not any(map(str.isalnum, piece.decode()))
            timed.append((timed[-1][1], timed[-1][1]) if is_mark else (start * frame_seconds, end * frame_seconds))
        return timed


def _speech_features(state: TransducerState, best: Hypothesis, excerpt: Excerpt) -> dict[str, float]:
    silence = state.next_after(()).log_prob(state.tokenizer.end)
    return {
        "silence": compressed(silence),
        "not silence": compressed(math.log(max(1 - math.exp(silence), 1e-7))),
        **speech.text_features(best, excerpt.seconds),
        **speech.gate_features(excerpt.speech_seconds, excerpt.seconds),
    }
