"""A one-line progress bar on standard error, shown only on a terminal."""

import shutil
import sys
import time
from types import TracebackType

CLEAR_LINE = "\r\x1b[K"
_REDRAW_SECONDS = 0.1
_BAR_WIDTH = 24


def bar(share: float, width: int) -> str:
    filled = round(min(max(share, 0), 1) * width)
    return "#" * filled + "." * (width - filled)


class Progress:
    """Counts towards `total`, if that is known, in the given unit."""

    def __init__(self, title: str, unit: str) -> None:
        self._title = title
        self._unit = unit
        self._shown = sys.stderr is not None and sys.stderr.isatty()
        self._drawn_at = 0.0

    def __call__(self, done: float, total: float | None) -> None:
        if not self._shown or time.monotonic() < self._drawn_at + _REDRAW_SECONDS:
            return
        self._drawn_at = time.monotonic()
        amount = f"[{bar(done / total, _BAR_WIDTH)}] {done:.0f}/{total:.0f}" if total else f"{done:.0f}"
        line = f"{amount} {self._unit}  {self._title}"
        print(CLEAR_LINE + line[: shutil.get_terminal_size().columns - 1], end="", file=sys.stderr, flush=True)

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        if self._drawn_at:
            print(CLEAR_LINE, end="", file=sys.stderr, flush=True)
