"""A model put on a board: which delegate runs each of its networks."""

import functools
from dataclasses import replace

from edgestt.decoding.reading import DecoderPrograms
from edgestt.decoding.timing import Timing, query_network
from edgestt.delegates import NAMES, refusal, start_program
from edgestt.delegates.base import MOST_THREADS, DelegateOptions, Program
from edgestt.errors import ConfigError, DelegateError
from edgestt.families.model import Model
from edgestt.features.mfcc import MfccSpec, MfccStream
from edgestt.features.steps import StepSpec
from edgestt.features.windows import LONGEST_PASSAGE, Windower
from edgestt.network.network import Network, StockGraph
from edgestt.pipeline.board import PREFERRED, RULED_OUT, Board
from edgestt.pipeline.encoder import Encoder
from edgestt.pipeline.features import EncodedStream, FeatureStream
from edgestt.pipeline.reserve import Reserve
from edgestt.pipeline.tuning import Tuning, saved_tuning
from edgestt.system import host
from edgestt.tflite.interpreter import has_xnnpack

AUTO = "auto"
_MOST_ENCODED_STEPS = 64  # More at once would gain nothing, and take a small GPU's memory from the encoder.
_MOST_COPIED_WEIGHTS = 60e6
_BY_NAME = "it was asked for by name"
_TUNED = "`edgestt bench --save` found it fastest"


class Placement:
    """The programs of one model on one board.

    A delegate that is named runs every network that it can. Under `auto` the profile chooses for the acoustic network;
    the encoder follows it to a GPU, and on the CPU goes to XNNPACK if that is there; the second pass goes to `native`.
    """

    def __init__(
        self, model: Model, board: Board, delegate: str = AUTO, threads: int | None = None, device: str | None = None
    ) -> None:
        if delegate not in (AUTO, *NAMES):
            raise ConfigError(f"no delegate is called {delegate!r}; choose {AUTO}, {', '.join(NAMES)}")
        if threads is not None and not 1 <= threads <= MOST_THREADS:
            raise ConfigError(f"the thread count is {threads}; 1 to {MOST_THREADS} are supported")
        if device is not None and delegate not in (AUTO, "opencl"):
            raise ConfigError(f"an OpenCL device is named, but the delegate is {delegate}")
        most_frames = LONGEST_PASSAGE
        if isinstance(model.features, StepSpec):
            most_frames = max(most_frames, model.features.longest_window)
            model = replace(model, features=model.features.with_live_chunk(board.live_window_seconds))
        self.model, self.board = model, board
        self._named = "opencl" if device is not None else None if delegate == AUTO else delegate
        self._tuning = None if self._named else saved_tuning(board.name, model)
        self.threads = threads or min(self._tuning.threads if self._tuning else board.threads, host.cores())
        self.most_steps = max(self.chunk_steps(live=False), self.chunk_steps(live=True))
        if isinstance(model.features, StepSpec):
            self.most_steps = min(self.most_steps, _MOST_ENCODED_STEPS)
        self._options = DelegateOptions(
            threads=self.threads,
            most_steps=self.most_steps,
            most_frames=most_frames,
            device=self._tuning.device if self._tuning else device,
            by_name=bool(self._named),
            limits=board.gpu_limits,
        )
        self._acoustic = self._reserve(model.acoustic, self._acoustic_choices(self._tuning)) if model.acoustic else None

    @property
    def acoustic(self) -> Reserve:
        assert self._acoustic
        return self._acoustic

    @property
    def main(self) -> Reserve:
        """What results name as their delegate: that of the acoustic network, or with none, of the encoder."""
        return self.encoder.reserve if self.model.acoustic is None and self.encoder else self.acoustic

    @property
    def main_program(self) -> Program:
        return self.main.program

    def chunk_steps(self, live: bool) -> int:
        features = self.model.features
        seconds = self.board.live_chunk_seconds if live else self.board.chunk_seconds
        return features.chunk_steps(live, wished=max(1, round(seconds / features.step_seconds)))

    @functools.cached_property
    def encoder(self) -> Encoder | None:
        if self.model.load_encoder is None:
            return None
        network = self.model.load_encoder()
        return Encoder(network, self._reserve(network, self._large_choices(network)))

    @functools.cached_property
    def passage_encoder(self) -> Encoder:
        """An interpreter serves one call at a time, so a long passage would hold up other live streams' windows."""
        assert self.encoder
        if self.encoder.program.delegate == "native":
            return self.encoder
        network = self.encoder.network  # A GPU keeps the live windows' keys and values, so this one is on the CPU.
        return Encoder(network, self._reserve(network, self._large_choices(network, in_second_pass=True)))

    @functools.cached_property
    def decoder(self) -> DecoderPrograms:
        assert self.model.load_decoder
        decoder = self.model.load_decoder()
        program = self._reserve(decoder.network, self._large_choices(decoder.network, in_second_pass=True)).program
        return DecoderPrograms(decoder, program, self._reserve(decoder.context, {program.delegate: ""}).program)

    @functools.cached_property
    def timing(self) -> Timing:
        """On `native` if it may be, which reads the decoder's weights where they lie, and so needs no copy of them."""
        network = query_network(self.decoder.decoder.network, self.model.timing_layer)
        first = "native" if self.board.choice("native").use != RULED_OUT else self.decoder.program.delegate
        program = self._reserve(network, dict.fromkeys([first, self.decoder.program.delegate], "")).program
        return Timing(program, self.model.timing_layer, self.model.timing_heads)

    def delegates(self, passes: int, encodes_twice: bool) -> dict[str, str]:
        """Each network's delegate, in the order of the path."""
        programs = {}
        if self.encoder:
            programs["encoder"] = self.encoder.program
        if self._acoustic:
            programs["acoustic"] = self._acoustic.program
        if passes == 2 and encodes_twice:
            programs["second_encoder"] = self.passage_encoder.program
        if passes == 2 or not self._acoustic:
            programs["decoder"] = self.decoder.program
        if not self._acoustic:
            programs["timing"] = self.timing.program
        return {name: program.delegate for name, program in programs.items()}

    def feature_stream(self, live: bool) -> FeatureStream:
        spec = self.model.features
        if isinstance(spec, MfccSpec):
            return MfccStream(spec, self.chunk_steps(live))
        assert self.encoder and isinstance(spec, StepSpec)
        return EncodedStream(spec, self.encoder, Windower(spec.windows(live), spec.look_ahead))

    def _reserve(self, network: Network | StockGraph, choices: dict[str, str]) -> Reserve:
        return Reserve(choices, functools.partial(_start, self.board, self._options, network))

    def _acoustic_choices(self, tuning: Tuning | None) -> dict[str, str]:
        if self._named:
            return {self._named: _BY_NAME}
        if isinstance(self.model.acoustic, StockGraph):
            return {"tflite": "no other can run this model's layout"}
        choices = {tuning.delegate: _TUNED} if tuning else {}
        for choice in self.board.delegates:
            if choice.use == PREFERRED:
                choices.setdefault(choice.name, choice.reason)
        return choices

    def _large_choices(self, network: Network, in_second_pass: bool = False) -> dict[str, str]:
        def can_run(delegate: str) -> bool:
            return not (refusal(delegate, network) or (in_second_pass and delegate == "opencl"))

        if self._named and can_run(self._named):
            return {self._named: _BY_NAME}
        choices = {}
        first, reason = next(iter(self._acoustic_choices(self._tuning).items()))
        if self._acoustic:
            first, reason = self._acoustic.program.delegate, self._acoustic.reason
        if first == "opencl" or (self._tuning and self._tuning.for_all_networks and self._tuning.delegate == first):
            choices[first] = reason
        if in_second_pass or network.weight_count > _MOST_COPIED_WEIGHTS:
            choices.setdefault("native", "it reads weights, keys and values in place, which saves much memory")
        if has_xnnpack():
            choices.setdefault("tflite", "XNNPACK's kernels are proven on real boards")
        choices.setdefault("native", "no interpreter here has XNNPACK")
        choices.setdefault("tflite", "no other can run it")
        return {
            name: why for name, why in choices.items() if can_run(name) and self.board.choice(name).use != RULED_OUT
        }


def _start(board: Board, options: DelegateOptions, network: Network | StockGraph, delegate: str) -> Program:
    if (choice := board.choice(delegate)).use == RULED_OUT:
        raise DelegateError(f"the {board.name} profile rules it out: {choice.reason}")
    return start_program(delegate, network, options)
