"""Start each of a model's networks on the delegate that the user, the saved tuning or the profile chooses."""

import copy
import functools
import logging
import threading
from collections.abc import Callable
from dataclasses import replace

from edgestt.delegates import GPU, NAMES, drawback, refusal, start_program
from edgestt.delegates.base import MOST_THREADS, DelegateOptions, Program
from edgestt.errors import ConfigError, DelegateError
from edgestt.families.model import Model
from edgestt.network.network import Network, StockGraph
from edgestt.placement.board import ACOUSTIC, ENCODER, RULED_OUT, SECOND_ENCODER, SPEAKERS, TIMING, Board
from edgestt.placement.fallback import FallbackProgram
from edgestt.placement.tuning import saved_tuning
from edgestt.system import host

AUTO = "auto"
_BY_NAME = "it was asked for by name"
_TUNED = "`edgestt bench --save` found it fastest"

_log = logging.getLogger(__name__)

StartProgram = Callable[[str, Network | StockGraph, DelegateOptions], Program]


class Placement:
    """The programs of one model on one board. `programs`, by role, is the table behind every report."""

    def __init__(
        self,
        model: Model,
        board: Board,
        delegate: str = AUTO,
        threads: int | None = None,
        device: str | None = None,
        start: StartProgram = start_program,
    ) -> None:
        if delegate not in (AUTO, *NAMES):
            raise ConfigError(f"no delegate is called {delegate!r}; choose {AUTO}, {', '.join(NAMES)}")
        if threads is not None and not 1 <= threads <= MOST_THREADS:
            raise ConfigError(f"the thread count is {threads}; 1 to {MOST_THREADS} are supported")
        if device is not None and delegate not in (AUTO, GPU):
            raise ConfigError(f"an OpenCL device is named, but the delegate is {delegate}")
        if device is not None:
            delegate = GPU
        self.board = board
        self.programs: dict[str, FallbackProgram] = {}
        self._named = None if delegate == AUTO else delegate
        self._tuning = None if self._named else saved_tuning(board.name, model)
        self.threads = threads or min(self._tuning.threads if self._tuning else board.threads, host.cores())
        self._options = DelegateOptions(
            threads=self.threads,
            device=self._tuning.device if self._tuning else device,
            by_name=bool(self._named),
            limits=board.gpu_limits,
        )
        self._start = start
        self._failed: set[str] = set()
        self._lock = threading.Lock()

    def place(self, role: str, network: Network | StockGraph, most_rows: int = 64) -> FallbackProgram:
        """The role's program, which is started on first use. `most_rows` bounds the rows of one call."""
        with self._lock:
            if role not in self.programs:
                self.programs[role] = self._new_program(role, network, most_rows)
            return self.programs[role]

    def for_another_model(self) -> "Placement":
        """With roles of its own, on the same threads and devices."""
        other = copy.copy(self)
        other.programs = {}
        return other

    def place_beside(self, role: str, network: Network) -> Program:
        """A helper network, on the delegate that runs the role."""
        return self._start(self.programs[role].program.delegate, network, self._options)

    def _new_program(self, role: str, network: Network | StockGraph, most_rows: int) -> FallbackProgram:
        options = replace(self._options, most_steps=most_rows, most_frames=most_rows)

        def start(delegate: str) -> Program:
            if (choice := self.board.choice(delegate)).use == RULED_OUT:
                raise DelegateError(f"the {self.board.name} profile rules it out: {choice.reason}")
            try:
                return self._start(delegate, network, options)
            except DelegateError:
                self._failed.add(delegate)
                raise

        return FallbackProgram(self._choices(role, network), start)

    def _choices(self, role: str, network: Network | StockGraph) -> dict[str, str]:
        """The delegates to try, in order, each with its reason."""
        can_run = functools.cache(lambda delegate: self._can_run(delegate, role, network))
        is_minor = role in (TIMING, SPEAKERS)  # These follow the profile alone.
        if self._named and (role == ACOUSTIC or (not is_minor and can_run(self._named))):
            return {self._named: _BY_NAME}
        if self._named and role == ENCODER:
            _log.warning("%s cannot run the encoder: %s", self._named, refusal(self._named, network))
        choices = {self._tuning.delegate: _TUNED} if self._tuning and self._tuning.holds_for(role) else {}
        names = self.board.placement[role]
        for name in (
            sorted(names, key=lambda each: bool(drawback(each, network))) if drawback(names[0], network) else names
        ):
            choices.setdefault(name, self._reason(name, role, network))
        for name in NAMES:
            if name != GPU and not any(map(can_run, choices)):
                choices[name] = "no other can run it"
        usable = {name: why for name, why in choices.items() if can_run(name)}
        allowed = {name: why for name, why in usable.items() if self.board.choice(name).use != RULED_OUT}
        untried = {name: why for name, why in allowed.items() if name not in self._failed}
        return untried or allowed or usable

    def _reason(self, delegate: str, role: str, network: Network | StockGraph) -> str:
        first = self.board.placement[role][0]
        if delegate != first and (why_not := drawback(first, network) or refusal(first, network)):
            return f"the profile lists {first} first, but {why_not}"
        return self.board.choice(delegate).reason if role == ACOUSTIC else f"the profile lists it for the {role}"

    @staticmethod
    def _can_run(delegate: str, role: str, network: Network | StockGraph) -> bool:
        """A GPU keeps the live windows' keys and values, so the second encoding stays off it."""
        return not refusal(delegate, network) and not (role == SECOND_ENCODER and delegate == GPU)
