"""Where a stream's time goes."""

import contextlib
import time
from collections.abc import Iterator

from edgestt.results import STAGES


class Clock:
    """A stream's seconds of work, in each stage and in all, and each delegate that has run its acoustic network."""

    def __init__(self) -> None:
        self.stages = dict.fromkeys(STAGES, 0.0)
        self.total = 0.0
        self.acoustic_devices: dict[str, str] = {}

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
