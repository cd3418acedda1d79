"""An encoder's output, with its times."""

import math
from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class EncoderFrames:
    """`values` [frame, width] begin at `start_seconds`, and follow each other every `frame_seconds`."""

    values: np.ndarray
    start_seconds: float
    frame_seconds: float

    def until(self, seconds: float) -> "EncoderFrames":
        count = math.ceil(round((seconds - self.start_seconds) / self.frame_seconds, 3))
        return replace(self, values=self.values[:count])
