"""Progress on standard error, shown only on a terminal."""

import contextlib
import math
import sys
from collections.abc import Callable, Iterator

CLEAR_LINE = "\r\x1b[K"
_LAYOUT = "{bar:24} {n:.0f}/{total_fmt} {unit}, {remaining} left  {desc}"

Progress = Callable[[float, float | None], None]


def bar(share: float, width: int) -> str:
    filled = round(min(max(share, 0), 1) * width)
    return "#" * filled + "." * (width - filled)


@contextlib.contextmanager
def progress_bar(title: str, unit: str) -> Iterator[Progress]:
    """Yields a function that takes the amount done, and the total if that is known."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from tqdm import tqdm

    with tqdm(
        desc=title if title.isprintable() else ascii(title),
        unit=unit,
        bar_format=_LAYOUT,
        leave=False,
        dynamic_ncols=True,
    ) as shown:

        def show(done: float, total: float | None) -> None:
            shown.total = math.ceil(max(total, done)) if total else None
            shown.update(done - shown.n)

        yield show
