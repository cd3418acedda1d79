"""Where a stream's time goes."""

import time

from edgestt.results import STAGES


class Clock:
    """A stream's seconds of work, in each stage and in all, and each delegate that has run its acoustic network."""

    def __init__(self) -> None:
        self.stages = dict.fromkeys(STAGES, 0.0)
        self.total = 0.0
        self.acoustic_devices: dict[str, str] = {}

    def timing(self, stage: str | None = None) -> "_Timing":
        """Add a `with` block's time to a stage, or with none to the total."""
        return _Timing(self, stage)


class _Timing:
    """It runs several times for each block of audio, and `contextlib.contextmanager` is slower."""

    def __init__(self, clock: Clock, stage: str | None) -> None:
        self._clock = clock
        self._stage = stage

    def __enter__(self) -> None:
        self._started = time.perf_counter()

    def __exit__(self, *raised: object) -> None:
        seconds = time.perf_counter() - self._started
        if self._stage:
            self._clock.stages[self._stage] += seconds
        else:
            self._clock.total += seconds
