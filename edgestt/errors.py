"""The exceptions. Each message is one line that names the cause and, if there is one, the way out."""

import contextlib
from collections.abc import Iterator
from typing import Any


class EdgeSTTError(Exception):
    """The base of every error that edgestt raises on purpose."""


class AudioError(EdgeSTTError):
    """Audio cannot be read or recorded."""


class ModelError(EdgeSTTError):
    """A model or scorer is missing, damaged or of the wrong kind."""


class DelegateError(EdgeSTTError):
    """A delegate cannot start, or failed while running."""


class ConfigError(EdgeSTTError):
    """An option, board profile, phrase list or manifest is wrong."""


@contextlib.contextmanager
def naming(subject: object, kind: type[EdgeSTTError]) -> Iterator[None]:
    """Put the name of a file or line in front of the errors of one kind."""
    try:
        yield
    except kind as error:
        raise kind(f"{subject}: {error}") from error


def check_types(kind: Any, **arguments: object) -> None:
    """None passes, since it asks for the usual choice."""
    for name, value in arguments.items():
        if value is not None and not isinstance(value, kind):
            raise ConfigError(f"{name} cannot be {value!r}, which is of the type {type(value).__name__}")
