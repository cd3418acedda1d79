"""Warnings about a request go to whoever sent it, as well as to the log."""

import contextlib
import logging
from collections.abc import Iterator
from contextvars import ContextVar

_MOST_WARNINGS = 20
# The others speak of the server itself, which is not a client's business.
_LOGGERS = ("edgestt.audio", "edgestt.decoding", "edgestt.pipeline", "edgestt.server.service", "edgestt.text")

_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


class _Collector(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warnings, message = _collected.get(), record.getMessage()
        if warnings is not None and message not in warnings and len(warnings) < _MOST_WARNINGS:
            warnings.append(message)


_collector = _Collector(logging.WARNING)


@contextlib.contextmanager
def collecting(warnings: list[str]) -> Iterator[None]:
    """Add those that this thread or task causes, through `asyncio.to_thread` too."""
    for name in _LOGGERS:
        logging.getLogger(name).addHandler(_collector)
    token = _collected.set(warnings)
    try:
        yield
    finally:
        _collected.reset(token)
