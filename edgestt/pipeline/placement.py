"""A model put on a board: which delegate runs each of its networks, with the next one in reserve."""

import functools
import logging
import threading
from dataclasses import replace

import numpy as np

from edgestt.decoding.reading import DecoderPrograms
from edgestt.delegates import NAMES, refusal, start_program
from edgestt.delegates.base import MOST_THREADS, DelegateOptions, Program
from edgestt.errors import ConfigError, DelegateError
from edgestt.families.model import Model
from edgestt.features.mfcc import MfccSpec, MfccStream
from edgestt.features.steps import StepSpec
from edgestt.features.windows import Windower
from edgestt.network.network import Network, StockGraph
from edgestt.network.state import Output, State
from edgestt.pipeline.board import PREFERRED, RULED_OUT, Board
from edgestt.pipeline.encoder import Encoder
from edgestt.pipeline.features import EncodedStream, FeatureStream
from edgestt.pipeline.tuning import Tuning, saved_tuning
from edgestt.system import host

AUTO = "auto"
_RUNS_EVERYTHING = "tflite"

_log = logging.getLogger(__name__)


class Placement:
    """The programs of one model on one board.

    The delegate is chosen for the acoustic network, and `reason` says why. The other networks follow it if it can
    run them, and else go to tflite.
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
        if isinstance(model.features, StepSpec):
            model = replace(model, features=model.features.with_live_chunk(board.live_window_seconds))
        self.model, self.board = model, board
        by_name = delegate != AUTO or device is not None
        tuning = None if by_name else saved_tuning(board.name, model)
        if by_name:
            self._waiting = {"opencl" if device is not None else delegate: "it was asked for by name"}
        else:
            self._waiting = self._automatic_choices(tuning)

        self.threads = threads or min(tuning.threads if tuning else board.threads, host.cores())
        self.most_steps = max(self.chunk_steps(live=False), self.chunk_steps(live=True))
        self._options = DelegateOptions(
            threads=self.threads,
            most_steps=self.most_steps,
            device=tuning.device if tuning else device,
            by_name=by_name,
            limits=board.gpu_limits,
        )
        self._lock = threading.Lock()
        self._start_next(failures=[])

    def chunk_steps(self, live: bool) -> int:
        features = self.model.features
        seconds = self.board.live_chunk_seconds if live else self.board.chunk_seconds
        return features.chunk_steps(live, wished=max(1, round(seconds / features.step_seconds)))

    def start(self, network: Network, beside: Program | None = None) -> Program:
        """A program for another of the model's networks, if possible where the acoustic one or `beside` runs."""
        delegate = (beside or self.acoustic).delegate
        return start_program(_RUNS_EVERYTHING if refusal(delegate, network) else delegate, network, self._options)

    @functools.cached_property
    def encoder(self) -> Encoder | None:
        if self.model.load_encoder is None:
            return None
        network = self.model.load_encoder()
        return Encoder(network, self.start(network))

    @functools.cached_property
    def passage_encoder(self) -> Encoder:
        """The encoder once more, so that a long passage does not hold up other live streams' windows."""
        assert self.encoder
        return Encoder(self.encoder.network, self.start(self.encoder.network))

    @functools.cached_property
    def decoder(self) -> DecoderPrograms:
        assert self.model.load_decoder
        decoder = self.model.load_decoder()
        program = self.start(decoder.network)
        return DecoderPrograms(decoder, program, self.start(decoder.context, beside=program))

    def delegates(self, passes: int) -> dict[str, str]:
        """Each network's delegate, in the order of the path."""
        first = {"encoder": self.encoder.program.delegate} if self.encoder else {}
        last = {"decoder": self.decoder.program.delegate} if passes == 2 else {}
        return first | {"acoustic": self.acoustic.delegate} | last

    def feature_stream(self, live: bool) -> FeatureStream:
        spec = self.model.features
        if isinstance(spec, MfccSpec):
            return MfccStream(spec, self.chunk_steps(live))
        assert self.encoder
        return EncodedStream(spec, self.encoder, Windower(spec.windows(live), spec.look_ahead))

    def run_acoustic(self, steps: np.ndarray, state: State) -> tuple[Output, Program]:
        """Every delegate takes the same state, so the next one can run the chunk on which this one failed."""
        while True:
            program = self.acoustic
            try:
                return program.run(steps, state), program
            except DelegateError as error:
                with self._lock:
                    if self.acoustic is program:
                        self._start_next(failures=[f"{program.delegate} failed while running: {error}"])

    def _automatic_choices(self, tuning: Tuning | None) -> dict[str, str]:
        """The delegates to try, in order, each with its reason."""
        if isinstance(self.model.acoustic, StockGraph):
            return {_RUNS_EVERYTHING: "no other can run this model's layout"}
        choices = {tuning.delegate: "`edgestt bench --save` found it fastest"} if tuning else {}
        for choice in self.board.delegates:
            if choice.use == PREFERRED:
                choices.setdefault(choice.name, choice.reason)
        return choices

    def _start_next(self, failures: list[str]) -> None:
        for name in list(self._waiting):
            self.reason = self._waiting.pop(name)
            try:
                if (choice := self.board.choice(name)).use == RULED_OUT:
                    raise DelegateError(f"the {self.board.name} profile rules it out: {choice.reason}")
                self.acoustic = start_program(name, self.model.acoustic, self._options)
            except DelegateError as error:
                failures.append(f"{name}: {error}")
                continue
            if failures:
                _log.warning("%s; using %s instead", "; ".join(failures), name)
            return
        raise DelegateError("; ".join(failures))
