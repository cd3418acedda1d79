"""Offline streaming speech-to-text for small ARM boards.

The names here and in `edgestt.compat` are the public interface. All other modules are private.
"""

import importlib
from typing import TYPE_CHECKING, Any

from edgestt.errors import AudioError, ConfigError, DelegateError, EdgeSTTError, ModelError
from edgestt.results import Alternative, Event, Result, Segment, Waking, Word

if TYPE_CHECKING:
    from edgestt.decoding.settings import Endpoints
    from edgestt.output.formats import format_result
    from edgestt.pipeline.recognizer import Recognizer
    from edgestt.pipeline.stream import Stream

__version__ = "0.4.0"
__all__ = [
    "Alternative",
    "AudioError",
    "ConfigError",
    "DelegateError",
    "EdgeSTTError",
    "Endpoints",
    "Event",
    "ModelError",
    "Recognizer",
    "Result",
    "Segment",
    "Stream",
    "Waking",
    "Word",
    "format_result",
]

# These bring in NumPy, which takes a board a second or two. By then a command is ready for Ctrl-C.
_LOADED_LATE = {
    "Endpoints": "decoding.settings",
    "Recognizer": "pipeline.recognizer",
    "Stream": "pipeline.stream",
    "format_result": "output.formats",
}


def __getattr__(name: str) -> Any:
    if name not in _LOADED_LATE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_LOADED_LATE[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
