"""What every command shares: messages on standard error, tables, and the exit status."""

import contextlib
import io
import itertools
import logging
import os
import re
import signal
import sys
import textwrap
from collections.abc import Callable, Sequence

from edgestt.errors import EdgeSTTError
from edgestt.results import Result
from edgestt.system.progress import CLEAR_LINE
from edgestt.system.signals import Interrupted, raise_on_signals

FAILED = 1
_STANDARD_ERROR = 2
_COLUMNS = 80
_GAP = "  "
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def printable(text: str) -> str:
    """Tabs, newlines and terminal escapes, as a file's name may have them, spelled out with backslashes."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(*lines: object) -> None:
    """The work goes on even if nobody can be told about it."""
    text = "\n".join(printable(str(line)) for line in lines)
    with contextlib.suppress(OSError):
        print(CLEAR_LINE + text if sys.stderr.isatty() else text, file=sys.stderr, flush=True)


def complain(error: object) -> None:
    say(f"edgestt: {error}")


def speed_line(result: Result) -> str:
    where = f"{result.delegate} on {result.device}"
    for delegate in dict.fromkeys(result.placement.values()):
        if delegate != result.delegate:
            names = [name for name, used in result.placement.items() if used == delegate]
            device = result.frontend_device if "encoder" in names else "the CPU"
            where += f"; {' and '.join(names)} with {delegate} on {device}"
    return f"RTF {result.rtf:.3f} ({result.audio_seconds:.1f} s of audio in {result.compute_seconds:.2f} s); {where}"


def table(rows: Sequence[Sequence[object]]) -> str:
    """The widest columns are wrapped until it fits a terminal."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(1, *map(len, column)) for column in zip(*cells, strict=True)]
    while sum(widths) + len(_GAP) * (len(widths) - 1) > _COLUMNS and max(widths) > 1:
        widths[widths.index(max(widths))] -= 1
    lines = []
    for row in cells:
        wrapped = [textwrap.wrap(cell, width, break_on_hyphens=False) for cell, width in zip(row, widths, strict=True)]
        for parts in itertools.zip_longest(*wrapped, fillvalue=""):
            lines.append(_GAP.join(map(str.ljust, parts, widths)).rstrip())
    return "\n".join(lines)


def paragraph(text: str) -> str:
    return textwrap.fill(text, _COLUMNS, break_on_hyphens=False, break_long_words=False)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        kind = "warning: " if record.levelno >= logging.WARNING else ""
        say(f"edgestt: {kind}{record.getMessage()}")


def _protect_standard_error() -> None:
    """If it is closed, the next file opened would take its place. If it is full, a buffer would fail at exit."""
    if sys.stderr is None:
        os.dup2(os.open(os.devnull, os.O_WRONLY), _STANDARD_ERROR)
    if sys.stderr is sys.__stderr__:
        unbuffered = io.FileIO(_STANDARD_ERROR, "w", closefd=False)
        sys.stderr = io.TextIOWrapper(unbuffered, errors="backslashreplace", write_through=True)


def guarded(command: Callable[[], int]) -> int:
    """Run a command with our log on standard error, and turn each expected failure into one line."""
    log, handler = logging.getLogger("edgestt"), _Messages()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A board's locale is often ASCII, and file names are any bytes.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    _protect_standard_error()
    try:
        raise_on_signals()
        status = command()
        sys.stdout.flush()
        return status
    except EdgeSTTError as error:
        complain(error)
    except MemoryError:
        complain("out of memory; close other programs, or choose a smaller model or beam")
    except Interrupted as stop:
        return 128 + stop.number
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or the flush at exit fails too.
        return 128 + signal.SIGPIPE
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error)
    finally:
        log.removeHandler(handler)
    return FAILED
