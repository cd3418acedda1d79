"""The recognizer: it owns the weights and the decoder's settings, and hands out streams."""

import os
import re
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from edgestt.audio.reader import open_audio
from edgestt.decoding.hotwords import HotWords, checked_hot_words, parse_hot_words
from edgestt.decoding.phrases import Phrases, phrase_automaton
from edgestt.decoding.search import check_beam_width
from edgestt.decoding.segments import Endpoints, SearchSettings
from edgestt.decoding.vocabulary import Vocabulary
from edgestt.errors import ConfigError
from edgestt.families import catalogue
from edgestt.families.load import load_model
from edgestt.families.model import Model
from edgestt.lm.load import open_scorer
from edgestt.pipeline.board import load_board
from edgestt.pipeline.placement import AUTO, Placement
from edgestt.pipeline.stream import Stream
from edgestt.results import Result
from edgestt.text.spoken import Speller

NO_SCORER = "none"


class Recognizer:
    """Loads a model onto a delegate. docs/python.md describes each argument; None means the usual choice."""

    def __init__(
        self,
        model: str | os.PathLike[str] = catalogue.DEFAULT,
        *,
        scorer: str | os.PathLike[str] | None = None,
        board: str | os.PathLike[str] | None = None,
        delegate: str = AUTO,
        opencl_device: str | None = None,
        threads: int | None = None,
        beam_width: int | None = None,
        hot_words: HotWords = (),
        phrases: Phrases | None = None,
        endpoints: Endpoints | None = None,
        alternatives: int = 1,
        language: str | None = None,
    ) -> None:
        started = time.perf_counter()
        profile = load_board(board)
        width = profile.beam_width if beam_width is None else beam_width
        check_beam_width(width)
        if not 1 <= alternatives <= width:
            raise ConfigError(f"{alternatives} alternatives were asked for; 1 to the beam width, {width}, can be given")
        loaded = _in_language(load_model(model), language)
        self._speller = Speller(loaded.language, loaded.alphabet)
        self._settings = SearchSettings(
            vocabulary=_vocabulary(loaded, self._speller, scorer, phrases, hot_words),
            frame_seconds=loaded.frame_seconds,
            beam_width=width,
            endpoints=endpoints or Endpoints(),
            alternatives=alternatives,
        )
        self._placement = Placement(loaded, profile, delegate, threads, opencl_device)
        self.stream()  # This starts the other networks, which is part of loading.
        self.load_seconds = time.perf_counter() - started

    @property
    def model(self) -> str:
        return self._placement.model.name

    @property
    def language(self) -> str | None:
        """None if the model does not state one, and none was given."""
        return self._placement.model.language

    @property
    def board(self) -> str:
        return self._placement.board.name

    @property
    def delegate(self) -> str:
        """The delegate in use now; under `auto` it changes if one fails."""
        return self._placement.acoustic.delegate

    @property
    def device(self) -> str:
        return self._placement.acoustic.device

    @property
    def threads(self) -> int:
        return self._placement.threads

    @property
    def beam_width(self) -> int:
        return self._settings.beam_width

    @property
    def sample_rate(self) -> int:
        """The model's own rate. Audio at any other is resampled."""
        return self._placement.model.features.sample_rate

    def stream(self, *, live: bool = True) -> Stream:
        """A live stream answers sooner. Otherwise it works in long chunks, which is faster and more accurate."""
        return self._stream_with(live, self._settings.vocabulary, self.beam_width)

    def _stream_with(self, live: bool, vocabulary: Vocabulary, beam_width: int) -> Stream:
        return Stream(self._placement, replace(self._settings, vocabulary=vocabulary, beam_width=beam_width), live)

    def transcribe(
        self,
        audio: str | os.PathLike[str],
        *,
        live: bool = False,
        progress: Callable[[float, float | None], None] | None = None,
    ) -> Result:
        """Transcribe a file, a pipe, or "-" for standard input.

        `progress` is called with the seconds of audio read so far, and with their total if that is known.
        """
        stream = self.stream(live=live)
        clock, frames = stream._clock, 0
        started = time.perf_counter()
        with open_audio(audio) as sound:
            for block in sound.blocks:
                stream.feed(block, sound.sample_rate)
                frames += len(block)
                if progress:
                    progress(frames / sound.sample_rate, sound.seconds)
            reading = time.perf_counter() - started - clock.total - sound.waited()
        clock.stages["read"] += reading
        clock.total += reading
        return stream.finish()


def _in_language(model: Model, language: str | None) -> Model:
    """Where a model states no language, the user may."""
    if language is None:
        return model
    if model.language and re.split("[-_]", language.lower())[0] != model.language:
        raise ConfigError(f"{model.name} knows only the language {model.language!r}, not {language!r}")
    return replace(model, language=language)


def _vocabulary(
    model: Model, speller: Speller, scorer: str | os.PathLike[str] | None, phrases: Phrases | None, hot_words: HotWords
) -> Vocabulary:
    alphabet = model.alphabet
    vocabulary = Vocabulary(alphabet, hot_words=checked_hot_words(parse_hot_words(hot_words), speller, alphabet))
    if phrases is not None:
        if scorer not in (None, NO_SCORER):
            raise ConfigError("a phrase list takes the place of a scorer; give one or the other")
        return replace(vocabulary, phrases=phrase_automaton(phrases, alphabet, speller))
    path = model.scorer if scorer is None else scorer
    if path is None or path == NO_SCORER:
        return vocabulary
    return replace(vocabulary, scorer=open_scorer(Path(path), alphabet))
