"""Share the processor: live commands come first, and files take turns."""

import contextlib
import itertools
import threading
import time
import weakref
from collections.abc import Callable, Iterator

_LONGEST_COMMAND_SECONDS = 10.0  # A longer stream no longer holds up the files.
_POLL_SECONDS = 0.25
_SHORT_FILE_SECONDS = 30.0


class Turns:
    """One file is worked on at a time. Files in their first half minute go first, and the others take it in turns."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._commands: weakref.WeakKeyDictionary[object, float] = weakref.WeakKeyDictionary()
        self._waiting: list[tuple[bool, int]] = []
        self._tickets = itertools.count()
        self._is_taken = False

    def follow(self, command: object, is_spoken: bool) -> None:
        """Files wait while a live command is being spoken, unless it is dropped."""
        with self._changed:
            if is_spoken:
                self._commands.setdefault(command, time.monotonic() + _LONGEST_COMMAND_SECONDS)
            elif self._commands.pop(command, None):
                self._changed.notify_all()

    @contextlib.contextmanager
    def turn(self) -> Iterator[Callable[[float], None]]:
        """Wait for a turn. Between blocks, its holder calls what this yields with the seconds of audio read."""
        self._take(seconds_read=0)
        try:
            yield self._give_way
        finally:
            self._leave()

    def _give_way(self, seconds_read: float) -> None:
        self._leave()
        self._take(seconds_read)

    def _take(self, seconds_read: float) -> None:
        with self._changed:
            place = (seconds_read > _SHORT_FILE_SECONDS, next(self._tickets))
            self._waiting.append(place)
            while self._is_taken or place != min(self._waiting) or self._has_command():
                self._changed.wait(_POLL_SECONDS)
            self._waiting.remove(place)
            self._is_taken = True

    def _leave(self) -> None:
        with self._changed:
            self._is_taken = False
            self._changed.notify_all()

    def _has_command(self) -> bool:
        return max(self._commands.values(), default=0) > time.monotonic()
