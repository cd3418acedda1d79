"""Where a stream's time goes."""

import contextlib
import time
from collections.abc import Iterator

from edgestt.results import STAGES


class Clock:
    """One stream's seconds of work: in each stage, and in all."""

    def __init__(self) -> None:
        self.stages = dict.fromkeys(STAGES, 0.0)
        self.total = 0.0

    @contextlib.contextmanager
    def timing(self, stage: str | None = None) -> Iterator[None]:
        """Add the block's time to a stage, or with none to the total."""
        started = time.perf_counter()
        try:
            yield
        finally:
            if stage:
                self.stages[stage] += time.perf_counter() - started
            else:
                self.total += time.perf_counter() - started
