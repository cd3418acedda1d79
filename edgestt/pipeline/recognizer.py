"""The recognizer: it owns the weights and the decoder's settings, and hands out streams."""

import os
import time
from collections.abc import Callable
from pathlib import Path

from edgestt.audio.reader import open_audio
from edgestt.decoding.hotwords import HotWords, hot_word_automaton, parse_hot_words
from edgestt.decoding.phrases import Phrases, phrase_automaton
from edgestt.decoding.search import Bias, check_beam_width
from edgestt.decoding.segments import Endpoints, SearchSettings
from edgestt.errors import ConfigError
from edgestt.families import default
from edgestt.families.load import load_model
from edgestt.families.model import Model
from edgestt.lm.scorer import open_scorer
from edgestt.pipeline.board import load_board
from edgestt.pipeline.placement import AUTO, Acoustics, Clock
from edgestt.pipeline.stream import Stream
from edgestt.results import Result

NO_SCORER = "none"


class Recognizer:
    """Loads a model onto a delegate. docs/python.md describes each argument; None means the usual choice."""

    def __init__(
        self,
        model: str | os.PathLike[str] = default.NAME,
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
    ) -> None:
        started = time.perf_counter()
        profile = load_board(board)
        width = profile.beam_width if beam_width is None else beam_width
        check_beam_width(width)
        if not 1 <= alternatives <= width:
            raise ConfigError(f"{alternatives} alternatives were asked for; 1 to the beam width, {width}, can be given")
        loaded = load_model(model)
        bias = _bias(loaded, scorer, phrases, hot_words)
        rules = endpoints or Endpoints()
        self._decoder = SearchSettings(loaded.alphabet, bias, loaded.frame_seconds, width, rules, alternatives)
        self._acoustics = Acoustics(loaded, profile, delegate, threads, opencl_device)
        self._acoustics.stream(False, Clock())  # This starts the front end, which is part of loading.
        self.load_seconds = time.perf_counter() - started

    @property
    def model(self) -> str:
        return self._acoustics.model.name

    @property
    def board(self) -> str:
        return self._acoustics.board.name

    @property
    def delegate(self) -> str:
        """The delegate in use now; under `auto` it changes if one fails."""
        return self._acoustics.delegate.name

    @property
    def device(self) -> str:
        return self._acoustics.delegate.device

    @property
    def threads(self) -> int:
        return self._acoustics.threads

    @property
    def beam_width(self) -> int:
        return self._decoder.beam_width

    @property
    def sample_rate(self) -> int:
        """The model's own rate. Audio at any other is resampled."""
        return self._acoustics.model.front_end.sample_rate

    def stream(self, *, live: bool = True) -> Stream:
        """A live stream answers sooner. Otherwise it works in long chunks, which is faster and more accurate."""
        return Stream(self._acoustics, self._decoder, live, Clock())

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
        clock, frames = Clock(), 0
        stream = Stream(self._acoustics, self._decoder, live, clock)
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


def _bias(model: Model, choice: str | os.PathLike[str] | None, phrases: Phrases | None, hot_words: HotWords) -> Bias:
    if phrases is not None and choice not in (None, NO_SCORER):
        raise ConfigError("a phrase list takes the place of a scorer; give one or the other")
    path = None if choice == NO_SCORER or phrases is not None else model.scorer if choice is None else Path(choice)
    scorer = open_scorer(path, model.alphabet) if path else None
    boosts = parse_hot_words(hot_words)
    return Bias(
        model.alphabet,
        scorer,
        None if phrases is None else phrase_automaton(phrases, model.alphabet),
        hot_word_automaton(boosts, model.alphabet, bool(scorer and scorer.byte_mode)) if boosts else None,
    )
