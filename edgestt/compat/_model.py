"""Their model: weights, and decoder settings that can change between streams."""

import math
import os
from pathlib import Path
from typing import Any

from edgestt.compat._errors import failing_as
from edgestt.compat._metadata import Metadata
from edgestt.compat._stream import Stream
from edgestt.decoding.hotwords import LARGEST_BOOST, hot_word_automaton
from edgestt.decoding.search import Bias, check_beam_width
from edgestt.decoding.segments import Endpoints, SearchSettings
from edgestt.errors import ConfigError
from edgestt.families.load import load_model
from edgestt.lm.scorer import Scorer, check_weights, open_scorer
from edgestt.pipeline.board import detect
from edgestt.pipeline.placement import Acoustics, Clock

_SCORER_NOT_ENABLED = 0x2004


class Model:
    def __init__(self, model_path: str | os.PathLike[str]) -> None:
        with failing_as("CreateModel"):
            self._model = load_model(model_path)
            self._acoustics = Acoustics(self._model, detect())
            self._scorer = open_scorer(self._model.scorer, self._model.alphabet) if self._model.scorer else None
        self._beam_width = self._acoustics.board.beam_width
        self._hot_words: dict[str, float] = {}

    def sampleRate(self) -> int:
        return self._model.front_end.sample_rate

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
            self._bias(self._enabled_scorer(), {word: boost})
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
        model, never = self._model, Endpoints(math.inf, math.inf)
        with failing_as("CreateStream"):
            bias = self._bias(self._scorer, self._hot_words) if self._scorer else Bias(model.alphabet)
            decoder = SearchSettings(model.alphabet, bias, model.frame_seconds, self._beam_width, never)
            return Stream(self._acoustics.stream(live, Clock()), decoder)

    def _enabled_scorer(self) -> Scorer:
        if not self._scorer:
            raise ConfigError("External scorer is not enabled.")
        return self._scorer

    def _bias(self, scorer: Scorer, hot_words: dict[str, float]) -> Bias:
        """Their boosts are added before the scorer's weight is applied, and have no limit."""
        boosts = {
            word: max(min(boost * scorer.alpha, LARGEST_BOOST), -LARGEST_BOOST) for word, boost in hot_words.items()
        }
        automaton = hot_word_automaton(boosts, self._model.alphabet, bool(scorer.byte_mode)) if boosts else None
        return Bias(self._model.alphabet, scorer, None, automaton)
