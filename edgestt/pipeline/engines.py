"""An engine is a model whose networks are placed on a board. It builds a pipeline for each run of speech."""

import contextlib
import functools
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Protocol

import numpy as np

from edgestt.decoding.attention.state import SHORTLIST, AttentionDecoder
from edgestt.decoding.scoring import TextScorer
from edgestt.decoding.settings import DecodingSettings, Opening
from edgestt.decoding.tokens.scoring import TokenScorer
from edgestt.decoding.vocabulary import Vocabulary
from edgestt.errors import ConfigError
from edgestt.families import catalogue
from edgestt.families.model import CtcModel, Decoder, Model, TransducerModel, TwoPassModel
from edgestt.features.logmel import BLOCK_SAMPLES
from edgestt.features.mfcc import MfccSpec
from edgestt.features.spectrum import with_edges
from edgestt.features.windows import SHORTEST_WINDOW
from edgestt.pipeline.clock import Clock
from edgestt.pipeline.encoder import Encoder
from edgestt.pipeline.file_chunker import FileChunker
from edgestt.pipeline.first_pass import AcousticModel, FirstPass, ProbabilityStream
from edgestt.pipeline.frontend import EncoderFrontend, MfccFrontend
from edgestt.pipeline.languages import LanguageState
from edgestt.pipeline.live_chunker import LiveChunker
from edgestt.pipeline.pipelines import OnePassPipeline, Pipeline, TwoPassPipeline
from edgestt.placement.board import ACOUSTIC, DECODER, ENCODER, SECOND_ENCODER, Board
from edgestt.placement.placement import Placement

_COMMON_LOG10 = -5.0  # Of a word's probability.


class Engine(Protocol):
    """`small_networks` are those for the wake phrase and the speakers. `main_role` is the one that reports name."""

    @property
    def model(self) -> Model: ...

    @property
    def first_pass(self) -> "CtcEngine | None": ...

    @property
    def small_networks(self) -> "CtcEngine": ...

    placement: Placement
    main_role: str
    passes: int
    trims_silence: bool

    def text_scorer(self, samples: np.ndarray, clock: Clock) -> AbstractContextManager[TextScorer | None]:
        """A scorer for these samples alone, if there is a better one than the first pass."""

    def place_networks(self) -> None:
        """Load and start the large networks, which would else wait for their first use."""

    def roles(self, settings: DecodingSettings, live: bool) -> tuple[str, ...]:
        """Those of the networks that such a stream uses, in the order of its path."""

    def is_common_word(self, word: str, vocabulary: Vocabulary) -> bool: ...

    def is_lower_case(self, word: str) -> bool:
        """Whether it is usually written with no capital."""

    def pipeline(
        self, language: LanguageState, live: bool, clock: Clock, opening: Opening | None = None
    ) -> Pipeline: ...


class CtcEngine:
    main_role = ACOUSTIC
    passes = 1

    def __init__(self, model: CtcModel, frontend: MfccFrontend | EncoderFrontend, placement: Placement) -> None:
        self.model = model
        self.placement = placement
        self.frontend = frontend
        self.trims_silence = frontend.trims_silence
        self.acoustic = AcousticModel(
            network=model.acoustic,
            program=placement.place(ACOUSTIC, model.acoustic, frontend.most_steps),
            label_count=len(model.alphabet.labels) + 1,
            most_steps=frontend.most_steps,
        )

    @property
    def first_pass(self) -> "CtcEngine":
        return self

    @property
    def small_networks(self) -> "CtcEngine":
        return self

    def text_scorer(self, samples: np.ndarray, clock: Clock) -> AbstractContextManager[TextScorer | None]:
        return contextlib.nullcontext()

    def place_networks(self) -> None:
        self.frontend.stream(live=False)

    def roles(self, settings: DecodingSettings, live: bool) -> tuple[str, ...]:
        return (*self.frontend.roles, ACOUSTIC)

    def is_common_word(self, word: str, vocabulary: Vocabulary) -> bool:
        trie = vocabulary.scorer.trie if vocabulary.scorer else None
        return bool(trie and trie.index(word.encode()) and trie.scores([word])[0] > _COMMON_LOG10)

    def is_lower_case(self, word: str) -> bool:
        """Its only capitals are the user's own."""
        return False

    def probabilities(self, live: bool, clock: Clock) -> ProbabilityStream:
        return ProbabilityStream(self.frontend.stream(live), self.acoustic, clock, self.model.acoustic.initial_state())

    def pipeline(self, language: LanguageState, live: bool, clock: Clock, opening: Opening | None = None) -> Pipeline:
        settings = replace(language.settings, opening=opening)
        return OnePassPipeline(FirstPass(self.probabilities(live, clock), settings), settings, clock)


class TwoPassEngine:
    main_role = ACOUSTIC
    passes = 2
    trims_silence = True

    def __init__(self, model: TwoPassModel, placement: Placement) -> None:
        self.model = model
        self.placement = placement
        self.frontend = EncoderFrontend(model.features, placement)
        self.first_pass = self.small_networks = CtcEngine(model.first_pass, self.frontend, placement)

    @functools.cached_property
    def decoder(self) -> AttentionDecoder:
        return place_decoder(self.model.load_decoder(), self.placement)

    @functools.cached_property
    def second_encoder(self) -> Encoder:
        """It has a program of its own, so that a long chunk does not hold up other live streams' windows."""
        network = self.frontend.encoder.network
        return Encoder(network, self.placement.place(SECOND_ENCODER, network))

    @contextlib.contextmanager
    def text_scorer(self, samples: np.ndarray, clock: Clock) -> Iterator[TextScorer]:
        padding = max(0, SHORTEST_WINDOW * BLOCK_SAMPLES - len(samples))
        with self.decoder.turn, clock.timing("second_pass"):
            frames = self.frontend.encoder(with_edges(samples, before=0, after=padding))
            yield TokenScorer(self.decoder.begin(frames))

    def place_networks(self) -> None:
        self.first_pass.place_networks()
        self.decoder.release_memory()

    def roles(self, settings: DecodingSettings, live: bool) -> tuple[str, ...]:
        if _encodes_twice(settings, live):
            return (ENCODER, ACOUSTIC, SECOND_ENCODER, DECODER)
        return (ENCODER, ACOUSTIC, DECODER)

    def is_common_word(self, word: str, vocabulary: Vocabulary) -> bool:
        return self.first_pass.is_common_word(word, vocabulary)

    def is_lower_case(self, word: str) -> bool:
        return self.decoder.tokenizer.prefers_lower_case(word)

    def pipeline(self, language: LanguageState, live: bool, clock: Clock, opening: Opening | None = None) -> Pipeline:
        settings, encoder = replace(language.settings, is_draft=True, opening=opening), self.frontend.encoder
        chunker: FileChunker | LiveChunker
        if _encodes_twice(settings, live):
            first_pass = FirstPass(self.first_pass.probabilities(live, clock), settings)
            chunker = LiveChunker(first_pass, self.second_encoder, self.frontend.spec, settings, clock)
        else:
            chunker = FileChunker(encoder, self.frontend.spec, self.first_pass.acoustic, settings, clock)
        return TwoPassPipeline(chunker, self.decoder, settings, clock, language.warn_of_foreign_speech)


def start_engine(model: Model, placement: Placement) -> Engine:
    match model:
        case CtcModel():
            return start_ctc_engine(model, placement)
        case TwoPassModel():
            return TwoPassEngine(model, placement)
    from edgestt.pipeline.standalone import engine

    if isinstance(model, TransducerModel):
        return engine.start_transducer(model, placement)
    return engine.start_whisper(model, placement)


def start_ctc_engine(model: CtcModel, placement: Placement) -> CtcEngine:
    if isinstance(model.features, MfccSpec):
        return CtcEngine(model, MfccFrontend(model.features, placement.board), placement)
    features = replace(model.features, steps=model.features.steps.for_one_pass())
    return CtcEngine(model, EncoderFrontend(features, placement), placement)


def with_passes(model: Model, wanted: int | None, board: Board, has_own_scorer: bool = False) -> Model:
    """The model as it will run. The decoder reads no scorer, so one that the user names implies one pass."""
    if wanted not in (None, 1, 2):
        raise ConfigError(f"{wanted!r} passes were asked for; there are 1 or 2")
    if wanted and wanted > model.passes:
        lacking = "decoder" if model.first_pass else "CTC search"
        raise ConfigError(f"{model.name} has no {lacking}, so it has only one pass; {catalogue.DEFAULT} has two")
    usual = 1 if has_own_scorer else board.passes
    return model.first_pass if model.first_pass and (wanted or usual) == 1 else model


def _encodes_twice(settings: DecodingSettings, live: bool) -> bool:
    """A listed sentence is verified alone, so with a phrase list each utterance of a file is a chunk too."""
    return live or settings.vocabulary.phrases is not None


def place_decoder(decoder: Decoder, placement: Placement) -> AttentionDecoder:
    program = placement.place(DECODER, replace(decoder.network, shortlist=SHORTLIST)).program
    return AttentionDecoder(decoder, program, placement.place_beside(DECODER, decoder.context))
