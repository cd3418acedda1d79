"""Audio that has arrived and waits for the recognizer."""

import collections
import threading

import numpy as np

MOST_SECONDS = 30.0


class Backlog:
    """A bounded queue of blocks [frames, channels], from one thread to another."""

    def __init__(self) -> None:
        self.sample_rate = 1
        self.is_paused = False  # Silence then takes the place of what arrives, so times stay true.
        self._blocks: collections.deque[np.ndarray] = collections.deque()
        self._frames = 0
        self._lost_seconds = 0.0
        self._ended = False
        self._failure: Exception | None = None
        self._changed = threading.Condition()

    @property
    def seconds(self) -> float:
        return self._frames / self.sample_rate

    def put(self, block: np.ndarray, wait: bool) -> None:
        """When it is full, a pipe can wait. A microphone cannot, so its block is lost, and counted."""
        with self._changed:
            self._changed.wait_for(lambda: not wait or self._ended or self.seconds < MOST_SECONDS)
            if self._ended:
                return
            if self.seconds >= MOST_SECONDS:
                self._lost_seconds += len(block) / self.sample_rate
                return
            self._blocks.append(np.zeros_like(block) if self.is_paused else block)
            self._frames += len(block)
            self._changed.notify_all()

    def lose(self, seconds: float) -> None:
        with self._changed:
            self._lost_seconds += seconds

    def take_lost_seconds(self) -> float:
        with self._changed:
            lost, self._lost_seconds = self._lost_seconds, 0.0
        return lost

    def end(self, failure: Exception | None = None) -> None:
        """No more audio comes; what waits is still handed out."""
        with self._changed:
            if not self._ended:
                self._ended, self._failure = True, failure
            self._changed.notify_all()

    def get(self, timeout: float) -> np.ndarray | None:
        """The next block, an empty one if none came in time, or None at the end. A failure is raised there."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._blocks or self._ended, timeout):
                return np.empty((0, 1), np.float32)
            if not self._blocks:
                if self._failure:
                    raise self._failure
                return None
            self._frames -= len(self._blocks[0])
            self._changed.notify_all()
            return self._blocks.popleft()
