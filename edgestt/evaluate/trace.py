"""Count the work of a stream by running it. How often a decoder is called depends on what it hears."""

from dataclasses import dataclass

import numpy as np

from edgestt.audio.samples import read_samples
from edgestt.decoding.segments import Endpoints, SearchSettings
from edgestt.decoding.vocabulary import Vocabulary
from edgestt.delegates.base import Program
from edgestt.evaluate import COMMAND_SECONDS, EXAMPLE
from edgestt.evaluate.count import Cost, call_cost, count, count_acoustic
from edgestt.families.model import Model
from edgestt.lm.load import open_scorer
from edgestt.network.network import Network, StockGraph
from edgestt.network.state import Output, State
from edgestt.pipeline.board import Board
from edgestt.pipeline.decoder_alone import Speech
from edgestt.pipeline.placement import Placement
from edgestt.pipeline.reserve import Reserve
from edgestt.pipeline.stream import Stream
from edgestt.text.spoken import Speller

_REPEATS = 2  # Of the example, so that its last window counts for little.


@dataclass
class _CountedProgram:
    program: Program
    network: Network
    costs: list[Cost]
    delegate: str
    device: str

    def run(self, inputs: np.ndarray, state: State) -> Output:
        context_rows = len(state.context.log_weights) if state.context else 0
        self.costs.append(call_cost(self.network, len(inputs), state.remembered_rows, context_rows))
        return self.program.run(inputs, state)


class Tracer(Placement):
    """A placement that notes the cost of each call of the encoder and the decoder."""

    def __init__(self, model: Model, board: Board, passes: int) -> None:
        super().__init__(model, board, delegate="native")
        self._passes = passes
        self._costs: list[Cost] = []

    def _reserve(self, network: Network | StockGraph, choices: dict[str, str]) -> Reserve:
        reserve = super()._reserve(network, choices)
        if isinstance(network, Network) and network is not self.model.acoustic:
            program = reserve.program
            reserve.program = _CountedProgram(program, network, self._costs, program.delegate, program.device)
        return reserve

    def second_of_speech(self, live: bool) -> Cost:
        if self._passes == 1 and self.model.acoustic:
            return count(self, live)
        samples = np.tile(self._example(np.inf), _REPEATS)
        stream = self._stream(live)
        self._costs.clear()
        stream.feed(samples)
        seconds = stream.finish().audio_seconds
        return sum(self._costs, Cost()) * (1 / seconds) + count_acoustic(self, live)

    def wait_after_command(self) -> Cost:
        """What is left to do when a live stream's audio ends."""
        stream = self._stream(live=True)
        stream.feed(self._example(COMMAND_SECONDS))
        self._costs.clear()
        stream.finish()
        held_seconds = self.chunk_steps(live=True) * self.model.features.step_seconds
        return sum(self._costs, Cost()) + count_acoustic(self, live=True) * held_seconds

    def _example(self, most_seconds: float) -> np.ndarray:
        return read_samples(EXAMPLE, self.model.features.sample_rate, most_seconds)

    def _stream(self, live: bool) -> Stream:
        model = self.model
        scorer = open_scorer(model.scorer, model.alphabet) if model.scorer else None
        settings = SearchSettings(
            vocabulary=Vocabulary(model.alphabet, Speller(model.language or "en", model.alphabet), scorer),
            frame_seconds=model.frame_seconds,
            beam_width=self.board.beam_width,
            endpoints=Endpoints(),
        )
        return Stream(self, Speech(model.language, lambda _: settings), live, self._passes, gate=False)
