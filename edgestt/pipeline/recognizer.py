"""The recognizer: it owns the weights and the decoder's settings, and hands out streams."""

import dataclasses
import functools
import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral, Real

import numpy as np

from edgestt.audio.pcm import check_shape
from edgestt.audio.reader import Recording
from edgestt.decoding.ctc.search import check_beam_width
from edgestt.decoding.hotwords import HotWords
from edgestt.decoding.settings import DEFAULT_MATCH_CONFIDENCE, DecodingSettings, Endpoints, usual_endpoints
from edgestt.decoding.vocabulary import Vocabulary
from edgestt.decoding.wake import (
    DEFAULT_SENSITIVITY,
    DEFAULT_TIMEOUT_SECONDS,
    WakePhrases,
    WakeSettings,
    parse_wake_phrases,
    warn_of_unsafe,
)
from edgestt.errors import ConfigError, check_types
from edgestt.families.load import load_model
from edgestt.pipeline.engines import start_engine, with_passes
from edgestt.pipeline.languages import LanguageState, check_dictates, checked_language, usable_tags
from edgestt.pipeline.options import StreamOptions
from edgestt.pipeline.stream import Stream
from edgestt.pipeline.transcription import Progress, Transcription
from edgestt.pipeline.vocabularies import NO_SCORER, GrammarSource, Phrases, Vocabularies, VocabularySpec
from edgestt.placement.board import load_board
from edgestt.placement.choice import model_for
from edgestt.placement.placement import AUTO, Placement
from edgestt.results import Result
from edgestt.speakers.wanted import SpeakerChoice
from edgestt.text.languages import as_tag, language_of

_LONGEST_LABELLED_SECONDS = 60.0  # For its speakers, a segment's audio is kept until it ends.

Replace = str | os.PathLike[str] | Mapping[str, str]


class Recognizer:
    """Loads a model onto a delegate. docs/python.md describes each argument; None means the usual choice."""

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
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
        passes: int | None = None,
        fall_back: bool = False,
        match_confidence: float = DEFAULT_MATCH_CONFIDENCE,
        gate: bool = True,
        translate: bool = False,
        near_voice: bool | None = None,
        wake: WakePhrases = (),
        wake_sensitivity: float = DEFAULT_SENSITIVITY,
        wake_timeout: float = DEFAULT_TIMEOUT_SECONDS,
        follow_up: float = 0.0,
        speakers: SpeakerChoice | None = None,
        dictation: bool = False,
        replace: Replace | None = None,
        remove_fillers: bool = False,
    ) -> None:
        started = time.perf_counter()
        check_types(str | os.PathLike, model=model, scorer=scorer, board=board)
        check_types(str, delegate=delegate, opencl_device=opencl_device, language=language)
        check_types(Integral, threads=threads, beam_width=beam_width, alternatives=alternatives, passes=passes)
        check_types(Endpoints, endpoints=endpoints)
        check_types(Real, match_confidence=match_confidence)
        if match_confidence is None or not 0 <= match_confidence <= 1:
            raise ConfigError(f"the match confidence is {match_confidence!r}; it must lie in 0 to 1")
        profile = load_board(board)
        width = profile.beam_width if beam_width is None else beam_width
        check_beam_width(width)
        if not 1 <= alternatives <= width:
            raise ConfigError(f"{alternatives} alternatives were asked for; 1 to the beam width, {width}, can be given")
        language = language and as_tag(language)
        loaded = load_model(model_for(profile, language, translate) if model is None else model)
        loaded = with_passes(loaded, passes, profile, has_own_scorer=scorer is not None)
        self._language = checked_language(loaded, language)
        self._language_tag = language or self._language
        if phrases is not None and scorer not in (None, NO_SCORER) and not fall_back:
            raise ConfigError("a phrase list takes the place of a scorer; give one or the other, or let it fall back")
        options = StreamOptions(gate=gate).changed(
            loaded,
            translate=translate,
            near_voice=near_voice,
            speakers=speakers,
            dictation=dictation,
            replace=replace,
            remove_fillers=remove_fillers,
        )
        self._own_endpoints = endpoints
        self._vocabularies = Vocabularies(loaded, scorer)
        self._vocabulary_spec = VocabularySpec().changed(hot_words, phrases, fall_back)
        self._settings = DecodingSettings(
            vocabulary=self._vocabularies.of(self._vocabulary_spec, self._language_tag),
            frame_seconds=loaded.frame_seconds,
            beam_width=width,
            endpoints=endpoints or usual_endpoints(options.dictation),
            alternatives=alternatives,
            classifiers=loaded.classifiers,
            match_confidence=match_confidence,
        )
        self._engine = start_engine(loaded, Placement(loaded, profile, delegate, threads, opencl_device))
        self._defaults = dataclasses.replace(
            options, wake=self._wake_settings(WakeSettings(), wake, wake_sensitivity, wake_timeout, follow_up)
        )
        if self._defaults.wake.keywords:
            warn_of_unsafe(self._defaults.wake.keywords, self._wake_vocabulary)
        self.stream(live=False)  # This starts the other networks, which is part of loading.
        self.load_seconds = time.perf_counter() - started

    @property
    def model(self) -> str:
        return self._engine.model.name

    @property
    def language(self) -> str | None:
        """None if none was given, and the model states none or knows several."""
        return self._language

    @property
    def languages(self) -> tuple[str, ...]:
        """Those that the model knows, if it says."""
        return self._engine.model.languages

    @property
    def board(self) -> str:
        return self._engine.placement.board.name

    @property
    def delegate(self) -> str:
        """The delegate in use now; under `auto` it changes if one fails."""
        return self._engine.placement.programs[self._engine.main_role].program.delegate

    @property
    def device(self) -> str:
        return self._engine.placement.programs[self._engine.main_role].program.device

    @property
    def threads(self) -> int:
        return self._engine.placement.threads

    @property
    def beam_width(self) -> int:
        return self._settings.beam_width

    @property
    def endpoints(self) -> Endpoints:
        return self._settings.endpoints

    @property
    def passes(self) -> int:
        return self._engine.passes

    @property
    def sample_rate(self) -> int:
        """The model's own rate. Audio at any other is resampled."""
        return self._engine.model.sample_rate

    def stream(
        self,
        *,
        live: bool = True,
        hot_words: HotWords | None = None,
        phrases: Phrases | GrammarSource | None = None,
        fall_back: bool | None = None,
        language: str | Sequence[str] | None = None,
        endpoints: Endpoints | None = None,
        translate: bool | None = None,
        near_voice: bool | None = None,
        wake: WakePhrases | None = None,
        wake_timeout: float | None = None,
        follow_up: float | None = None,
        speakers: SpeakerChoice | None = None,
        dictation: bool | None = None,
        replace: Replace | None = None,
        remove_fillers: bool | None = None,
    ) -> Stream:
        """A live stream answers sooner. Otherwise it works in long chunks, which is faster and more accurate.

        The other arguments take the place of the recognizer's own, for this stream.
        """
        spec = self._vocabulary_spec.changed(hot_words, phrases, fall_back)
        options = self._defaults.changed(
            self._engine.model,
            live=live,
            translate=translate,
            near_voice=near_voice,
            wake=self._wake_settings(self._defaults.wake, wake, timeout=wake_timeout, follow_up=follow_up),
            speakers=speakers,
            dictation=dictation,
            replace=replace,
            remove_fillers=remove_fillers,
        )
        return self._stream_maker(spec, language, options, endpoints)()

    @functools.cached_property
    def _wake_vocabulary(self) -> Vocabulary:
        if self._engine.first_pass:
            return self._settings.vocabulary
        spotter = self._engine.small_networks.model
        return Vocabularies(spotter, scorer=None).of(VocabularySpec(), spotter.language)

    def _wake_settings(
        self,
        usual: WakeSettings,
        wake: WakePhrases | None,
        sensitivity: float | None = None,
        timeout: float | None = None,
        follow_up: float | None = None,
    ) -> WakeSettings:
        check_types(Iterable, wake=wake)
        check_types(Real, wake_sensitivity=sensitivity, wake_timeout=timeout, follow_up=follow_up)
        keywords = usual.keywords
        if wake is not None:
            keywords = parse_wake_phrases(wake, self._wake_vocabulary) if wake != () and wake != [] else ()
        return WakeSettings(
            keywords=keywords,
            sensitivity=usual.sensitivity if sensitivity is None else sensitivity,
            timeout_seconds=usual.timeout_seconds if timeout is None else timeout,
            follow_up_seconds=usual.follow_up_seconds if follow_up is None else follow_up,
        )

    def _stream_maker(
        self,
        spec: VocabularySpec,
        language: str | Sequence[str] | None,
        options: StreamOptions,
        own_endpoints: Endpoints | None = None,
    ) -> Callable[[], Stream]:
        check_types(Endpoints, endpoints=own_endpoints)
        tags = usable_tags(self._engine.model, language)
        candidates = tuple(dict.fromkeys(map(language_of, tags)))
        code = tag = None
        if len(candidates) <= 1:
            tag = tags[0] if tags and tags[0] != self._language else self._language_tag
            code = checked_language(self._engine.model, tag)
        if options.dictation and code and not options.translate:
            check_dictates(code)
        endpoints = own_endpoints or self._own_endpoints or usual_endpoints(options.dictation)
        if options.speakers:
            endpoints = dataclasses.replace(
                endpoints, longest_seconds=min(endpoints.longest_seconds, _LONGEST_LABELLED_SECONDS)
            )

        def settings_in(spoken: str | None) -> DecodingSettings:
            written = "en" if options.translate else tag or spoken
            vocabulary = self._vocabularies.of(spec.for_dictation(written) if options.dictation else spec, written)
            return dataclasses.replace(self._settings, vocabulary=vocabulary, endpoints=endpoints)

        return lambda: Stream(self._engine, LanguageState(code, settings_in, options.translate, candidates), options)

    def can_say(self, text: str) -> bool:
        """Whether the model can spell the text, as a hot word or a name in a phrase must be."""
        return self._settings.vocabulary.can_say(text)

    def wake_text(self, phrase: str) -> str:
        """A wake phrase's words, as they are said."""
        return parse_wake_phrases(phrase, self._wake_vocabulary)[0].text

    def is_common_word(self, word: str) -> bool:
        """Whether the model knows it well in lower case, so that a capital may only mean a sentence's start."""
        return self._engine.is_common_word(word.lower(), self._settings.vocabulary)

    def transcribe(
        self,
        audio: Recording | np.ndarray,
        *,
        sample_rate: int | None = None,
        live: bool = False,
        progress: Progress | None = None,
        track: int | None = None,
        split_channels: bool = False,
        hot_words: HotWords | None = None,
        phrases: Phrases | None = None,
        fall_back: bool | None = None,
        language: str | Sequence[str] | None = None,
        translate: bool | None = None,
        wake: WakePhrases | None = None,
        speakers: SpeakerChoice | None = None,
        dictation: bool | None = None,
        replace: Replace | None = None,
        remove_fillers: bool | None = None,
    ) -> Result:
        """Transcribe a file, a pipe, "-" for standard input, a file's bytes, a file object, or an array at its rate.

        `progress` is called with the seconds of audio read so far, and with their total if that is known.
        """
        check_types(Integral, sample_rate=sample_rate, track=track)
        if track is not None and track < 1:
            raise ConfigError(f"track {track} was asked for; tracks count from 1")
        spec = self._vocabulary_spec.changed(hot_words, phrases, fall_back)
        options = self._defaults.changed(
            self._engine.model,
            live=live,
            translate=translate,
            wake=self._wake_settings(self._defaults.wake, wake),
            speakers=speakers,
            dictation=dictation,
            replace=replace,
            remove_fillers=remove_fillers,
        )
        if split_channels and options.speakers:
            raise ConfigError("split_channels takes each channel for a speaker, so it cannot go with speakers")
        transcription = Transcription(self._stream_maker(spec, language, options), split_channels, progress)
        if isinstance(audio, np.ndarray):
            if sample_rate is None:
                raise ConfigError("an array needs its sample_rate")
            check_shape(sample_rate, channels=1)
            transcription.read_array(audio, sample_rate)
        elif sample_rate is not None:
            raise ConfigError("sample_rate goes with a NumPy array; a file states its own")
        else:
            transcription.read(audio, track)
        return transcription.finish()
