"""Lay known words on the letters that were heard. The work is in core/align.c."""

import math
from collections.abc import Sequence
from ctypes import c_float, c_uint32, c_void_p
from dataclasses import dataclass, replace

import numpy as np

from edgestt import core
from edgestt.decoding.search import TOKEN
from edgestt.text.alphabet import Alphabet

_LEAST_PROBABILITY = 1e-5  # So that no single letter decides.


@dataclass(frozen=True)
class Letters:
    """What the first pass heard in a stretch of a stream, as natural logs [frame, label].

    A space counts as a blank, so "dash wood" fits as well as "dashwood".
    """

    scores: np.ndarray
    first_frame: int
    alphabet: Alphabet

    @classmethod
    def of(cls, probabilities: np.ndarray, first_frame: int, alphabet: Alphabet) -> "Letters":
        merged = np.array(probabilities, np.float32)
        if alphabet.space >= 0:
            merged[:, -1] += merged[:, alphabet.space]
        return cls(np.log(np.maximum(merged, np.float32(_LEAST_PROBABILITY))), first_frame, alphabet)

    @property
    def stop_frame(self) -> int:
        return self.first_frame + len(self.scores)

    def between(self, start: int, stop: int) -> "Letters":
        start = max(start, self.first_frame)
        stop = max(stop, start)
        return replace(self, scores=self.scores[start - self.first_frame : stop - self.first_frame], first_frame=start)

    def fit(self, words: Sequence[str]) -> float:
        """The natural log of the probability of their likeliest path. It is minus infinity if there is no room."""
        score, _ = self._align(self.alphabet.spell("".join(words)))
        return score

    def place(self, words: Sequence[str]) -> list[np.ndarray] | None:
        """Each word's tokens, or None if there is no room."""
        spelled = [self.alphabet.spell(word) for word in words]
        score, tokens = self._align([label for labels in spelled for label in labels])
        if not math.isfinite(score):
            return None
        tokens["frame"] += self.first_frame
        return np.split(tokens, np.cumsum([len(labels) for labels in spelled], dtype=int))[:-1]

    def _align(self, labels: list[int]) -> tuple[float, np.ndarray]:
        frames, width = self.scores.shape
        tokens = np.zeros(len(labels), TOKEN)
        if len(labels) > frames:
            return -math.inf, tokens
        tokens["label"] = labels
        best = np.empty(2 * len(labels) + 1, np.float32)
        steps = np.empty((frames, len(best)), np.uint8)
        align = core.function("align", c_float, c_void_p, c_uint32, c_uint32, c_void_p, c_uint32, c_void_p, c_void_p)
        score = align(
            self.scores.ctypes.data, frames, width, tokens.ctypes.data, len(tokens), best.ctypes.data, steps.ctypes.data
        )
        return float(score), tokens
