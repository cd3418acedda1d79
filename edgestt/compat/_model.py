"""Their model: weights, and decoder settings that can change between streams."""

import math
import os
from pathlib import Path
from typing import Any

from edgestt import ConfigError, Endpoints
from edgestt.compat._errors import failing_as
from edgestt.compat._metadata import Metadata
from edgestt.compat._stream import Stream
from edgestt.decoding.ctc.search import check_beam_width
from edgestt.decoding.hotwords import LARGEST_BOOST, checked_hot_words
from edgestt.decoding.settings import DecodingSettings
from edgestt.decoding.vocabulary import Vocabulary
from edgestt.errors import check_types
from edgestt.families.load import load_model
from edgestt.lm.load import open_scorer
from edgestt.lm.scorer import Scorer, check_weights
from edgestt.pipeline.clock import Clock
from edgestt.pipeline.engines import start_ctc_engine
from edgestt.pipeline.first_pass import FirstPass
from edgestt.placement.board import detect
from edgestt.placement.placement import Placement
from edgestt.text.spoken import Speller

_SCORER_NOT_ENABLED = 0x2004


class Model:
    """A first pass with no voice activity detection and no endpoints. Its vocabulary is chosen anew for each stream."""

    def __init__(self, model_path: str | os.PathLike[str]) -> None:
        with failing_as("CreateModel"):
            check_types(str | os.PathLike, model=model_path)
            board = detect()
            loaded = load_model(model_path)
            if not (model := loaded.first_pass):
                raise ConfigError(f"{loaded.name} gives no CTC scores, which this interface is built on")
            self._model = model
            self._scorer = open_scorer(model.scorer, model.alphabet) if model.scorer else None
            self._engine = start_ctc_engine(model, Placement(model, board))
            self._engine.place_networks()
        self._speller = Speller(model.language, model.alphabet)
        self._beam_width = board.beam_width
        self._hot_words: dict[str, float] = {}

    def sampleRate(self) -> int:
        return self._model.sample_rate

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

    def scorer_weights(self) -> tuple[float, float]:
        """Alpha and beta. Their own class lacks this method, and the next."""
        scorer = self._enabled_scorer()
        return scorer.alpha, scorer.beta

    def placement(self) -> str:
        program = self._engine.acoustic.program.program
        return f"{program.delegate} on {program.device}"

    def _fed(self, audio_buffer: Any) -> Stream:
        stream = self._stream(live=False)
        stream.feedAudioContent(audio_buffer)
        return stream

    def _stream(self, live: bool) -> Stream:
        with failing_as("CreateStream"):
            settings = DecodingSettings(
                vocabulary=self._vocabulary(self._scorer, self._hot_words),
                frame_seconds=self._model.frame_seconds,
                beam_width=self._beam_width,
                endpoints=Endpoints(silence_seconds=math.inf, longest_seconds=math.inf),
            )
            return Stream(FirstPass(self._engine.probabilities(live, Clock()), settings), self._model)

    def _enabled_scorer(self) -> Scorer:
        if not self._scorer:
            raise ConfigError("External scorer is not enabled.")
        return self._scorer

    def _vocabulary(self, scorer: Scorer | None, hot_words: dict[str, float]) -> Vocabulary:
        """Their boosts need a scorer, are added before its weight is applied, and have no limit."""
        alphabet, speller = self._model.alphabet, self._speller
        if scorer is None:
            return Vocabulary(alphabet, speller)
        boosts = {
            word: max(min(boost * scorer.alpha, LARGEST_BOOST), -LARGEST_BOOST) for word, boost in hot_words.items()
        }
        return Vocabulary(alphabet, speller, scorer, hot_words=checked_hot_words(boosts, speller, alphabet))
