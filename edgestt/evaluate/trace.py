"""Count the work of a stream by running it. How often a decoder is called depends on the speech."""

from dataclasses import dataclass

import numpy as np

from edgestt.audio.samples import read_samples
from edgestt.decoding.settings import DecodingSettings, Endpoints
from edgestt.delegates import start_program
from edgestt.delegates.base import DelegateOptions, Program
from edgestt.evaluate import COMMAND_SECONDS, EXAMPLE
from edgestt.evaluate.count import Cost, call_cost, count_acoustic, count_features
from edgestt.families.model import Model
from edgestt.network.layers import Lstm
from edgestt.network.network import Network, StockGraph
from edgestt.network.state import Output, State
from edgestt.pipeline.engines import start_engine
from edgestt.pipeline.languages import LanguageState
from edgestt.pipeline.options import StreamOptions
from edgestt.pipeline.stream import Stream
from edgestt.pipeline.vocabularies import Vocabularies, VocabularySpec
from edgestt.placement.board import Board
from edgestt.placement.placement import Placement

_REPEATS = 2  # Of the example, so that its last window counts for little.


@dataclass
class _CountedProgram:
    program: Program
    network: Network
    costs: list[Cost]
    delegate: str
    device: str

    def run(self, inputs: np.ndarray, state: State) -> Output:
        context_rows = state.context.rows if state.context else 0
        self.costs.append(call_cost(self.network, len(inputs), state.cached_rows, context_rows))
        return self.program.run(inputs, state)


class Tracer:
    """Runs a model on `native`, and notes the cost of each call of a network that has no LSTM."""

    def __init__(self, model: Model, board: Board) -> None:
        self._costs: list[Cost] = []
        self._engine = start_engine(model, Placement(model, board, delegate="native", start=self._start_counted))
        self._settings = DecodingSettings(
            vocabulary=Vocabularies(model, scorer=None).of(VocabularySpec(), model.language or "en"),
            frame_seconds=model.frame_seconds,
            beam_width=board.beam_width,
            endpoints=Endpoints(),
            classifiers=model.classifiers,
        )

    def second_of_speech(self, live: bool) -> Cost:
        first_pass = self._engine.first_pass
        if first_pass and self._engine.passes == 1:
            return count_features(first_pass, live) + count_acoustic(first_pass, live)
        samples = np.tile(self._example(np.inf), _REPEATS)
        stream = self._stream(live)
        self._costs.clear()
        stream.feed(samples)
        seconds = stream.finish().audio_seconds
        cost = sum(self._costs, Cost()) * (1 / seconds)
        return cost + count_acoustic(first_pass, live) if first_pass else cost

    def wait_after_command(self) -> Cost:
        """What is left to do when a live stream's audio ends."""
        stream = self._stream(live=True)
        stream.feed(self._example(COMMAND_SECONDS))
        self._costs.clear()
        stream.finish()
        cost = sum(self._costs, Cost())
        if not (engine := self._engine.first_pass):
            return cost
        held_seconds = engine.frontend.window_steps(live=True) * engine.frontend.spec.step_seconds
        return cost + count_acoustic(engine, live=True) * held_seconds

    def _start_counted(self, delegate: str, network: Network | StockGraph, options: DelegateOptions) -> Program:
        program = start_program(delegate, network, options)
        if isinstance(network, StockGraph) or network.each(Lstm):
            return program
        return _CountedProgram(program, network, self._costs, program.delegate, program.device)

    def _example(self, most_seconds: float) -> np.ndarray:
        return read_samples(EXAMPLE, self._engine.model.sample_rate, most_seconds)

    def _stream(self, live: bool) -> Stream:
        language = LanguageState(self._engine.model.language, settings_in=lambda _: self._settings)
        return Stream(self._engine, language, StreamOptions(live=live))
