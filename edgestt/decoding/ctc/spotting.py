"""Keyword spotting in running speech, as the CTC scores arrive. The search is in core/spot.c."""

import math
from ctypes import c_int32, c_uint32, c_void_p
from dataclasses import dataclass, replace

import numpy as np

from edgestt import core
from edgestt.decoding.ctc.alignment import CtcLogProbs

SETTLING_SECONDS = 0.16  # A hit is reported once no better one has ended for so long.
_PATH = np.dtype([("score", np.float32), ("frames", np.int32)])
_SECONDS_PER_LETTER = 0.14  # Slow speech. A keyword may take so long, and some more for a pause within it.
_PAUSE_SECONDS = 0.6


@dataclass(frozen=True, eq=False)
class Keyword:
    """`labels` spell it without spaces. Paths that score below the `floor` are of no interest."""

    name: str
    text: str
    labels: np.ndarray
    floor: float

    @property
    def longest_seconds(self) -> float:
        return _PAUSE_SECONDS + _SECONDS_PER_LETTER * len(self.labels)


@dataclass(frozen=True)
class Hit:
    """`score` is a natural log: how much worse the keyword fits than the likeliest labels."""

    keyword: Keyword
    start: float
    end: float
    score: float


@dataclass
class Spotter:
    """Spots one keyword in one run of speech."""

    keyword: Keyword
    paths: np.ndarray
    best: Hit | None = None

    @classmethod
    def start(cls, keyword: Keyword) -> "Spotter":
        return cls(keyword, paths=np.array([(-math.inf, 0)] * (2 * len(keyword.labels) - 1), _PATH))

    def fork(self) -> "Spotter":
        return replace(self, paths=self.paths.copy())

    @property
    def is_under_way(self) -> bool:
        """Whether the keyword has just been heard, or the first third of it."""
        return bool(self.best) or bool(self.paths["score"][len(self.paths) // 3 :].max() >= self.keyword.floor / 2)

    def push(self, log_probs: CtcLogProbs) -> list[Hit]:
        """Return the hits that have settled."""
        ends, hits = self._search(log_probs), []
        for row in np.flatnonzero(ends["score"] >= self.keyword.floor).tolist():
            score, frames = ends[row].tolist()
            hits += self._settled(log_probs.seconds_at(row))
            if not self.best or score >= self.best.score:
                self.best = Hit(
                    self.keyword, log_probs.seconds_at(row + 1 - frames), log_probs.seconds_at(row + 1), score
                )
        return hits + self._settled(log_probs.stop_seconds)

    def end(self) -> list[Hit]:
        return self._settled(math.inf)

    def _settled(self, now_seconds: float) -> list[Hit]:
        best = self.best
        if not best or now_seconds < round(best.end + SETTLING_SECONDS, 3):
            return []
        self.best = None
        return [best]

    def _search(self, log_probs: CtcLogProbs) -> np.ndarray:
        scores, labels = np.ascontiguousarray(log_probs.scores), self.keyword.labels
        frames, width = scores.shape
        ends = np.empty(frames, _PATH)
        most_frames = round(self.keyword.longest_seconds / log_probs.frame_seconds)
        spot = core.function(
            "spot", None, c_void_p, c_uint32, c_uint32, c_void_p, c_uint32, c_int32, c_void_p, c_void_p
        )
        room = (self.paths.ctypes.data, ends.ctypes.data)
        spot(scores.ctypes.data, frames, width, labels.ctypes.data, len(labels), most_frames, *room)
        return ends
