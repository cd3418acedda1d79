"""Signals that ask us to stop, as an exception that waits for a step's end."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from types import FrameType

_STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Interrupted(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.number = number


class _Handler:
    def __init__(self) -> None:
        self.is_held_back = False
        self.waiting: int | None = None

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if not self.is_held_back or self.waiting:  # A second signal does not wait.
            raise Interrupted(number)
        self.waiting = number


_handler = _Handler()


def raise_on_signals() -> None:
    """One that is ignored, as under nohup, stays so."""
    if threading.current_thread() is threading.main_thread():
        for number in _STOPPING:
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, _handler)


@contextlib.contextmanager
def in_one_step() -> Iterator[None]:
    """Let the block end before a signal's exception is raised."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    _handler.is_held_back = True
    try:
        yield
    finally:
        _handler.is_held_back = False
        number, _handler.waiting = _handler.waiting, None
    if number:
        raise Interrupted(number)
