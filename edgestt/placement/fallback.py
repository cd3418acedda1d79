"""A network on one delegate, which falls back on the next if that fails."""

import contextlib
import logging
import threading
from collections.abc import Callable

import numpy as np

from edgestt.delegates.base import BackgroundProgram, Program, Running
from edgestt.errors import DelegateError
from edgestt.network.state import Output, State

_log = logging.getLogger(__name__)


class HandedOverError(DelegateError):
    """A delegate failed, and took with it a state that it kept. The next one has started."""


class FallbackProgram:
    """`choices` are the delegates to try, in order, each with its reason. `reason` is that of the one in use."""

    def __init__(self, choices: dict[str, str], start: Callable[[str], Program]) -> None:
        self._waiting = dict(choices)
        self._start = start
        self._lock = threading.Lock()
        self._start_next(failures=[])

    def run(self, inputs: np.ndarray, state: State) -> tuple[Output, Program]:
        """Every delegate takes the same state, so the next one can run the rows on which this one failed."""
        while True:
            program = self.program
            if not state.suits(program):
                raise HandedOverError("a stream's keys and values were lost with the delegate that held them")
            try:
                return program.run(inputs, state), program
            except DelegateError as error:
                with self._lock:
                    if self.program is program:
                        self._start_next(failures=[f"{program.delegate} failed while running: {error}"])

    def running(self, inputs: np.ndarray, state: State) -> Running:
        """A delegate that cannot work in the background does it all when its output is wanted."""
        if isinstance(self.program, BackgroundProgram):
            return self.program.running(inputs, state)
        return contextlib.nullcontext(lambda: self.run(inputs, state)[0])

    def _start_next(self, failures: list[str]) -> None:
        for name in list(self._waiting):
            self.reason = self._waiting.pop(name)
            try:
                self.program = self._start(name)
            except DelegateError as error:
                failures.append(f"{name}: {error}")
                continue
            if failures:
                _log.warning("%s; using %s instead", "; ".join(failures), name)
            return
        raise DelegateError("; ".join(failures))
