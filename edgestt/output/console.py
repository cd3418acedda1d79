"""What every command shares: messages on standard error, tables, and the exit status."""

import io
import logging
import os
import signal
import sys
from collections.abc import Callable, Sequence

from edgestt.errors import EdgeSTTError
from edgestt.results import Result
from edgestt.system.progress import CLEAR_LINE

FAILED = 1


def say(message: object) -> None:
    print(f"{CLEAR_LINE}{message}" if sys.stderr.isatty() else message, file=sys.stderr, flush=True)


def complain(error: object) -> None:
    say(f"edgestt: {error}")


def speed_line(result: Result) -> str:
    where = f"{result.delegate} on {result.device}"
    if others := [f"{name} with {delegate}" for name, delegate in result.placement.items() if name != "acoustic"]:
        where += f"; {', '.join(others)} on {result.frontend_device}"
    return f"RTF {result.rtf:.3f} ({result.audio_seconds:.1f} s of audio in {result.compute_seconds:.2f} s); {where}"


def table(rows: Sequence[Sequence[object]]) -> str:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, map(str, row), widths)).rstrip() for row in rows)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        kind = "warning: " if record.levelno >= logging.WARNING else ""
        say(f"edgestt: {kind}{record.getMessage()}")


def guarded(command: Callable[[], int]) -> int:
    """Run a command with our log on standard error, and turn each expected failure into one line."""
    log, handler = logging.getLogger("edgestt"), _Messages()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A board's locale is often ASCII, and file names are any bytes.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        status = command()
        sys.stdout.flush()
        return status
    except EdgeSTTError as error:
        complain(error)
    except MemoryError:
        complain("out of memory; close other programs, or choose a smaller model or beam")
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
