"""An engine is a model whose networks are placed on a board. It builds a pipeline for each run of speech."""

import contextlib
import functools
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import cast

import numpy as np

from edgestt.decoding.attention.state import SHORTLIST, AttentionDecoder
from edgestt.decoding.attention.timestamps import TokenAligner, query_network
from edgestt.decoding.scoring import TextScorer
from edgestt.decoding.settings import DecodingSettings, Opening
from edgestt.decoding.tokens.scoring import TokenScorer
from edgestt.decoding.transducer.networks import Run, TransducerNetworks
from edgestt.decoding.vocabulary import Vocabulary
from edgestt.delegates import start_program
from edgestt.delegates.base import DelegateOptions
from edgestt.errors import ConfigError
from edgestt.families import catalogue
from edgestt.families.load import load_model
from edgestt.families.model import CtcModel, Decoder, EncoderDecoderModel, Model, TransducerModel, TwoPassModel
from edgestt.families.tail import encoder_tail
from edgestt.features.logmel import BLOCK_SAMPLES
from edgestt.features.mfcc import MfccSpec
from edgestt.features.spectrum import with_edges
from edgestt.features.windows import LONGEST_CHUNK, SHORTEST_WINDOW
from edgestt.network.network import Network
from edgestt.network.state import Output, State
from edgestt.pipeline.clock import Clock
from edgestt.pipeline.encoder import Encoder
from edgestt.pipeline.file_chunker import FileChunker
from edgestt.pipeline.first_pass import AcousticModel, FirstPass, ProbabilityStream
from edgestt.pipeline.frontend import EncoderFrontend, MfccFrontend
from edgestt.pipeline.languages import LanguageState
from edgestt.pipeline.live_chunker import LiveChunker
from edgestt.pipeline.pipelines import OnePassPipeline, Pipeline, TwoPassPipeline
from edgestt.pipeline.standalone.passage import Transcriber
from edgestt.pipeline.standalone.pipeline import Pace, StandalonePipeline
from edgestt.pipeline.standalone.transducer import TransducerTranscriber
from edgestt.pipeline.standalone.whisper import WhisperTranscriber
from edgestt.placement.board import ACOUSTIC, DECODER, ENCODER, JOINT, PREDICTION, SECOND_ENCODER, TIMING, Board
from edgestt.placement.placement import Placement
from edgestt.speakers.embedding import Embedder
from edgestt.text.tokenizer import BytePairs

_COMMON_LOG10 = -5.0  # Of a word's probability.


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
        """Those for the wake phrase and the speakers."""
        return self

    def text_scorer(self, samples: np.ndarray, clock: Clock) -> AbstractContextManager[TextScorer | None]:
        """A scorer for these samples alone, if there is a better one than the first pass."""
        return contextlib.nullcontext()

    def place_networks(self) -> None:
        """Load and start the large networks, which would else wait for their first use."""
        self.frontend.stream(live=False)

    def roles(self, settings: DecodingSettings, live: bool) -> tuple[str, ...]:
        """Those of the networks that such a stream uses, in the order of its path."""
        return (*self.frontend.roles, ACOUSTIC)

    def is_common_word(self, word: str, vocabulary: Vocabulary) -> bool:
        trie = vocabulary.scorer.trie if vocabulary.scorer else None
        return bool(trie and trie.index(word.encode()) and trie.scores([word])[0] > _COMMON_LOG10)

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
        return _place_decoder(self.model.load_decoder(), self.placement)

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

    def pipeline(self, language: LanguageState, live: bool, clock: Clock, opening: Opening | None = None) -> Pipeline:
        settings, encoder = replace(language.settings, is_draft=True, opening=opening), self.frontend.encoder
        chunker: FileChunker | LiveChunker
        if _encodes_twice(settings, live):
            first_pass = FirstPass(self.first_pass.probabilities(live, clock), settings)
            chunker = LiveChunker(first_pass, self.second_encoder, settings, clock)
        else:
            chunker = FileChunker(encoder, self.frontend.spec, self.first_pass.acoustic, settings, clock)
        return TwoPassPipeline(chunker, self.decoder, settings, clock, language.warn_of_foreign_speech)


class StandaloneEngine:
    """A model with no first pass. It borrows the default model's networks for the wake phrase and the speakers."""

    first_pass = None
    passes = 1
    trims_silence = True

    def __init__(self, model: Model, placement: Placement, transcriber: Transcriber, tokenizer: BytePairs) -> None:
        self.model = model
        self.placement = placement
        self.main_role = PREDICTION if PREDICTION in placement.programs else ENCODER
        self._roles = tuple(placement.programs)
        self._transcriber = transcriber
        self._tokenizer = tokenizer
        self._pace = Pace()

    @functools.cached_property
    def small_networks(self) -> CtcEngine:
        model = cast(CtcModel, load_model(catalogue.DEFAULT).first_pass)
        return start_ctc_engine(model, self.placement.for_another_model())

    @contextlib.contextmanager
    def text_scorer(self, samples: np.ndarray, clock: Clock) -> Iterator[TextScorer]:
        with self._transcriber.turn, clock.timing("second_pass"):
            yield self._transcriber.scorer(samples)

    def place_networks(self) -> None:
        """They were all placed at the start."""

    def roles(self, settings: DecodingSettings, live: bool) -> tuple[str, ...]:
        return self._roles

    def is_common_word(self, word: str, vocabulary: Vocabulary) -> bool:
        return len(self._tokenizer.encode(f" {word}")) == 1

    def pipeline(self, language: LanguageState, live: bool, clock: Clock, opening: Opening | None = None) -> Pipeline:
        return StandalonePipeline(self._transcriber, language, self._pace if live else None, clock, opening)


Engine = CtcEngine | TwoPassEngine | StandaloneEngine


def start_engine(model: Model, placement: Placement) -> Engine:
    match model:
        case CtcModel():
            return start_ctc_engine(model, placement)
        case TwoPassModel():
            return TwoPassEngine(model, placement)
        case EncoderDecoderModel():
            return _start_whisper(model, placement)
        case TransducerModel():
            return _start_transducer(model, placement)


def _start_whisper(model: EncoderDecoderModel, placement: Placement) -> StandaloneEngine:
    network = model.load_encoder()
    tail = _tail_of(network, placement) if len(model.languages) > 1 else None  # It does nothing for English.
    rows = LONGEST_CHUNK + (tail.cached_rows if tail else 0)
    encoder = Encoder(network, placement.place(ENCODER, network, rows), tail)
    decoder = model.load_decoder()
    placed = _place_decoder(decoder, placement)
    queries = placement.place(TIMING, query_network(decoder.network, model.alignment_layer))
    aligner = TokenAligner(queries.program, decoder.embeddings, model.alignment_layer, model.alignment_heads)
    return StandaloneEngine(model, placement, WhisperTranscriber(encoder, placed, aligner), decoder.tokenizer)


def _start_transducer(model: TransducerModel, placement: Placement) -> StandaloneEngine:
    def placed(role: str, network: Network) -> Run:
        program = placement.place(role, network)
        return lambda rows, state: program.run(rows, state)[0]

    transducer = model.load_transducer()
    networks = TransducerNetworks(
        transducer,
        run_encoder=placed(ENCODER, transducer.encoder),
        run_subsampling=placement.place_beside(ENCODER, transducer.subsampling).run,
        run_prediction=placed(PREDICTION, transducer.prediction),
        run_joint=placed(JOINT, transducer.joint),
    )
    return StandaloneEngine(model, placement, TransducerTranscriber(networks, model.languages), transducer.tokenizer)


def start_ctc_engine(model: CtcModel, placement: Placement) -> CtcEngine:
    if isinstance(model.features, MfccSpec):
        return CtcEngine(model, MfccFrontend(model.features, placement.board), placement)
    features = replace(model.features, steps=model.features.steps.for_one_pass())
    return CtcEngine(model, EncoderFrontend(features, placement), placement)


def speaker_embedder(engine: Engine) -> Embedder:
    if not (embedder := engine.small_networks.frontend.embedder):
        name = engine.model.name
        raise ConfigError(
            f"{name} has no speaker head, so it cannot tell voices apart; today's {catalogue.DEFAULT} can"
        )
    return embedder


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


def _tail_of(encoder: Network, placement: Placement) -> State:
    def run(patches: np.ndarray, state: State) -> Output:
        return start_program("native", encoder, DelegateOptions(threads=placement.threads)).run(patches, state)

    return encoder_tail(encoder, run)


def _place_decoder(decoder: Decoder, placement: Placement) -> AttentionDecoder:
    program = placement.place(DECODER, replace(decoder.network, shortlist=SHORTLIST)).program
    return AttentionDecoder(decoder, program, placement.place_beside(DECODER, decoder.context))
