"""Run a user's shell command for each final segment, in order, while the listening goes on."""

import contextlib
import logging
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator

from edgestt import Segment

MOST_WAITING = 64
_SLOW_SECONDS = 10.0
_OWN_VARIABLES = ("EDGESTT_TEXT", "EDGESTT_INTENT", "EDGESTT_SLOT_")

_log = logging.getLogger(__name__)


@contextlib.contextmanager
def running_for_each(command: str) -> Iterator[Callable[[Segment, str], None]]:
    """What it gives takes a segment and the command's input, and never waits. At the end, all that wait are run."""
    waiting: queue.Queue[tuple[Segment, str] | None] = queue.Queue(MOST_WAITING)

    def work() -> None:
        while job := waiting.get():
            _run(command, *job)

    def submit(segment: Segment, text: str) -> None:
        try:
            waiting.put_nowait((segment, text))
        except queue.Full:
            _log.warning("%d runs of --exec are waiting, so it is not run for %.60r", MOST_WAITING, text.strip())

    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    try:
        yield submit
    finally:
        if not isinstance(sys.exception(), KeyboardInterrupt):
            waiting.put(None)
            worker.join()


def _environment(segment: Segment, text: str) -> dict[bytes, bytes]:
    """What was heard reaches the command only here and on its standard input, so the shell never reads it."""
    own = {"EDGESTT_TEXT": text.strip(), "EDGESTT_INTENT": segment.intent or ""}
    own |= {f"EDGESTT_SLOT_{name.upper()}": value for name, value in segment.slots.items()}
    inherited = {name: value for name, value in os.environb.items() if not os.fsdecode(name).startswith(_OWN_VARIABLES)}
    return inherited | {name.encode(): value.encode() for name, value in own.items()}


def _run(command: str, segment: Segment, text: str) -> None:
    """Its output goes to standard error, since standard output holds our result alone."""
    try:
        with subprocess.Popen(
            command, shell=True, stdin=subprocess.PIPE, stdout=sys.stderr.fileno(), env=_environment(segment, text)
        ) as process:
            try:
                process.communicate(text.encode(), timeout=_SLOW_SECONDS)
            except subprocess.TimeoutExpired:
                _log.warning("--exec has run for %g s on %.60r, and later ones wait", _SLOW_SECONDS, text.strip())
                process.communicate()
    except OSError as error:
        _log.warning("--exec could not start for %.60r: %s", text.strip(), error.strerror)
        return
    if process.returncode:
        _log.warning("--exec failed with the status %d for %.60r", process.returncode, text.strip())
