"""The C core: the beam search and the `native` delegate's kernels.

It is a plain shared library, so one wheel serves every Python, and ctypes releases the GIL around each call.
"""

import ctypes
import functools
from pathlib import Path
from typing import Any

from edgestt.errors import EdgeSTTError

LIBRARY = Path(__file__).with_name("libedgestt.so")
WIDEST_BEAM = 4096


@functools.cache
def _library() -> ctypes.CDLL:
    try:
        return ctypes.CDLL(str(LIBRARY))
    except OSError as error:
        raise EdgeSTTError(f"cannot load the C core ({error}); install edgestt again with pip") from error


@functools.cache
def function(name: str, result: Any, *arguments: Any) -> Any:
    """The C function `edgestt_<name>`, with its types."""
    return ctypes.CFUNCTYPE(result, *arguments)((f"edgestt_{name}", _library()))
