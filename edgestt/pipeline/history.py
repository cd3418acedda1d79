"""A stream's recent samples, for the stages that look back."""

import collections

import numpy as np


class AudioHistory:
    """Times count from the stream's start. What is not held reads as silence."""

    def __init__(self, sample_rate: int, kept_seconds: float) -> None:
        self.sample_rate = sample_rate
        self._kept_samples = round(kept_seconds * sample_rate)
        self._pieces: collections.deque[tuple[int, np.ndarray]] = collections.deque()  # Each with its first index.
        self._stop = 0

    @property
    def stop_seconds(self) -> float:
        return self._stop / self.sample_rate

    def skip_to(self, seconds: float) -> None:
        self._stop = round(seconds * self.sample_rate)

    def add(self, samples: np.ndarray) -> None:
        self._pieces.append((self._stop, np.array(samples)))  # A caller may fill its buffer again.
        while len(self._pieces) > 1 and self._pieces[1][0] < self._stop - self._kept_samples:
            self._pieces.popleft()
        self._stop += len(samples)

    def between(self, start_seconds: float, stop_seconds: float) -> np.ndarray:
        start, stop = round(start_seconds * self.sample_rate), round(stop_seconds * self.sample_rate)
        samples = np.zeros(max(0, stop - start), np.float32)
        for first, piece in self._pieces:
            low, high = max(first, start), min(first + len(piece), stop)
            if low < high:
                samples[low - start : high - start] = piece[low - first : high - first]
        return samples

    def clear(self) -> None:
        self._pieces.clear()
