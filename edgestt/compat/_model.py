"""Their model: weights, and decoder settings that can change between streams."""

import math
import os
from pathlib import Path
from typing import Any

from edgestt import ConfigError, Endpoints, Recognizer
from edgestt.compat._errors import failing_as
from edgestt.compat._metadata import Metadata
from edgestt.compat._stream import Stream
from edgestt.decoding.hotwords import LARGEST_BOOST, checked_hot_words
from edgestt.decoding.search import check_beam_width
from edgestt.decoding.vocabulary import Vocabulary
from edgestt.lm.load import open_scorer
from edgestt.lm.scorer import Scorer, check_weights

_SCORER_NOT_ENABLED = 0x2004


class Model:
    """A recognizer with one pass and no endpoints, whose vocabulary is chosen anew for each stream."""

    def __init__(self, model_path: str | os.PathLike[str]) -> None:
        with failing_as("CreateModel"):
            self._recognizer = Recognizer(model_path, passes=1, gate=False, endpoints=Endpoints(math.inf, math.inf))
            self._model = self._recognizer._placement.model
            if self._model.acoustic is None:
                raise ConfigError(f"{self._model.name} hears no letters, which this interface is built on")
        self._scorer = self._recognizer._settings.vocabulary.scorer
        self._beam_width = self._recognizer.beam_width
        self._hot_words: dict[str, float] = {}

    def sampleRate(self) -> int:
        return self._recognizer.sample_rate

    def beamWidth(self) -> int:
        return self._beam_width

    def setBeamWidth(self, beam_width: int) -> int:
        with failing_as("SetModelBeamWidth"):
            check_beam_width(beam_width)
        self._beam_width = int(beam_width)
        return 0

    def enableExternalScorer(self, scorer_path: str | os.PathLike[str]) -> None:
        with failing_as("EnableExternalScorer"):
            self._scorer = open_scorer(Path(scorer_path), self._model.alphabet)

    def disableExternalScorer(self) -> int:
        status, self._scorer = 0 if self._scorer else _SCORER_NOT_ENABLED, None
        return status

    def setScorerAlphaBeta(self, alpha: float, beta: float) -> int:
        if not self._scorer:
            return _SCORER_NOT_ENABLED
        with failing_as("SetScorerAlphaBeta"):
            check_weights(alpha, beta)
        self._scorer.alpha, self._scorer.beta = alpha, beta
        return 0

    def addHotWord(self, word: str, boost: float) -> None:
        with failing_as("AddHotWord"):
            self._vocabulary(self._enabled_scorer(), {word: boost})
            if word in self._hot_words:
                raise ConfigError(f"{word!r} is a hot word already")
        self._hot_words[word] = boost

    def eraseHotWord(self, word: str) -> None:
        with failing_as("EraseHotWord"):
            self._enabled_scorer()
            if self._hot_words.pop(word, None) is None:
                raise ConfigError(f"{word!r} is not a hot word")

    def clearHotWords(self) -> None:
        with failing_as("ClearHotWords"):
            self._enabled_scorer()
        self._hot_words.clear()

    def stt(self, audio_buffer: Any) -> str:
        return self._fed(audio_buffer).finishStream()

    def sttWithMetadata(self, audio_buffer: Any, num_results: int = 1) -> Metadata:
        return self._fed(audio_buffer).finishStreamWithMetadata(num_results)

    def createStream(self) -> Stream:
        return self._stream(live=True)

    def _fed(self, audio_buffer: Any) -> Stream:
        stream = self._stream(live=False)
        stream.feedAudioContent(audio_buffer)
        return stream

    def _stream(self, live: bool) -> Stream:
        with failing_as("CreateStream"):
            vocabulary = self._vocabulary(self._scorer, self._hot_words)
            return Stream(self._recognizer._stream_with(live, vocabulary, self._beam_width), self._model)

    def _enabled_scorer(self) -> Scorer:
        if not self._scorer:
            raise ConfigError("External scorer is not enabled.")
        return self._scorer

    def _vocabulary(self, scorer: Scorer | None, hot_words: dict[str, float]) -> Vocabulary:
        """Their boosts need a scorer, are added before its weight is applied, and have no limit."""
        alphabet, speller = self._model.alphabet, self._recognizer._settings.vocabulary.speller
        if scorer is None:
            return Vocabulary(alphabet, speller)
        boosts = {
            word: max(min(boost * scorer.alpha, LARGEST_BOOST), -LARGEST_BOOST) for word, boost in hot_words.items()
        }
        return Vocabulary(alphabet, speller, scorer, hot_words=checked_hot_words(boosts, speller, alphabet))
