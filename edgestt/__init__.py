"""Offline streaming speech-to-text for small ARM boards.

The names here and in `edgestt.compat` are the public interface. All other modules are private.
"""

from edgestt.decoding.segments import Endpoints
from edgestt.errors import AudioError, ConfigError, DelegateError, EdgeSTTError, ModelError
from edgestt.pipeline.recognizer import Recognizer
from edgestt.pipeline.stream import Stream
from edgestt.results import Alternative, Result, Segment, Word

__version__ = "0.1.0"
__all__ = [
    "Alternative",
    "AudioError",
    "ConfigError",
    "DelegateError",
    "EdgeSTTError",
    "Endpoints",
    "ModelError",
    "Recognizer",
    "Result",
    "Segment",
    "Stream",
    "Word",
]
