"""The engine of a model with no first pass."""

import contextlib
import functools
from collections.abc import Iterator
from typing import cast

import numpy as np

from edgestt.decoding.attention.timestamps import TokenAligner, query_network
from edgestt.decoding.scoring import TextScorer
from edgestt.decoding.settings import DecodingSettings, Opening
from edgestt.decoding.transducer.networks import Run, TransducerNetworks
from edgestt.decoding.vocabulary import Vocabulary
from edgestt.delegates import start_program
from edgestt.delegates.base import DelegateOptions
from edgestt.families import catalogue
from edgestt.families.load import load_model
from edgestt.families.model import CtcModel, EncoderDecoderModel, Model, TransducerModel
from edgestt.families.tail import encoder_tail
from edgestt.features.windows import LONGEST_CHUNK
from edgestt.network.network import Network
from edgestt.network.state import Output, State
from edgestt.pipeline.clock import Clock
from edgestt.pipeline.encoder import Encoder
from edgestt.pipeline.engines import CtcEngine, place_decoder, start_ctc_engine
from edgestt.pipeline.languages import LanguageState
from edgestt.pipeline.pipelines import Pipeline
from edgestt.pipeline.standalone.passage import Transcriber
from edgestt.pipeline.standalone.pipeline import Pace, StandalonePipeline
from edgestt.pipeline.standalone.transducer import TransducerTranscriber
from edgestt.pipeline.standalone.whisper import WhisperTranscriber
from edgestt.placement.board import ENCODER, JOINT, PREDICTION, TIMING
from edgestt.placement.placement import Placement
from edgestt.text.tokenizer import BytePairs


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

    def is_lower_case(self, word: str) -> bool:
        return self._tokenizer.prefers_lower_case(word)

    def pipeline(self, language: LanguageState, live: bool, clock: Clock, opening: Opening | None = None) -> Pipeline:
        return StandalonePipeline(self._transcriber, language, self._pace if live else None, clock, opening)


def start_whisper(model: EncoderDecoderModel, placement: Placement) -> StandaloneEngine:
    network = model.load_encoder()
    tail = _tail_of(network, placement) if len(model.languages) > 1 else None  # It does nothing for English.
    rows = LONGEST_CHUNK + (tail.cached_rows if tail else 0)
    encoder = Encoder(network, placement.place(ENCODER, network, rows), tail)
    decoder = model.load_decoder()
    placed = place_decoder(decoder, placement)
    queries = placement.place(TIMING, query_network(decoder.network, model.alignment_layer))
    aligner = TokenAligner(queries.program, decoder.embeddings, model.alignment_layer, model.alignment_heads)
    return StandaloneEngine(model, placement, WhisperTranscriber(encoder, placed, aligner), decoder.tokenizer)


def start_transducer(model: TransducerModel, placement: Placement) -> StandaloneEngine:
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


def _tail_of(encoder: Network, placement: Placement) -> State:
    def run(patches: np.ndarray, state: State) -> Output:
        return start_program("native", encoder, DelegateOptions(threads=placement.threads)).run(patches, state)

    return encoder_tail(encoder, run)
