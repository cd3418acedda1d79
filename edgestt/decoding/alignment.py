"""Lay known words on the letters that were heard. The work is in core/align.c."""

import itertools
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
        placed = self.place(words)
        return placed.fit if placed else -math.inf

    def place(self, words: Sequence[str]) -> "Placed | None":
        """None if there is no room."""
        spelled = [self.alphabet.spell(word) for word in words]
        tokens = np.zeros(sum(map(len, spelled)), TOKEN)
        frames, width = self.scores.shape
        if len(tokens) > frames:
            return None
        tokens["label"] = [label for labels in spelled for label in labels]
        on_path = np.empty(frames, np.float32)
        best = np.empty(2 * len(tokens) + 1, np.float32)
        steps = np.empty((frames, len(best)), np.uint8)
        align = core.function(
            "align", c_float, c_void_p, c_uint32, c_uint32, c_void_p, c_uint32, c_void_p, c_void_p, c_void_p
        )
        scores, room = self.scores.ctypes.data, (best.ctypes.data, steps.ctypes.data)
        fit = align(scores, frames, width, tokens.ctypes.data, len(tokens), *room, on_path.ctypes.data)
        if not math.isfinite(fit):
            return None
        tokens["frame"] += self.first_frame
        by_word = np.split(tokens, np.cumsum([len(labels) for labels in spelled], dtype=int))[:-1]
        return Placed(self, fit, by_word, on_path)


@dataclass(frozen=True)
class Placed:
    """Words on their likeliest path: each word's tokens, and each frame's score."""

    letters: Letters
    fit: float
    words: list[np.ndarray]
    on_path: np.ndarray

    def shortfalls(self) -> np.ndarray:
        """How much worse than the likeliest labels each word fits, up to halfway to its neighbours."""
        lost = self.letters.scores.max(axis=1) - self.on_path
        pairs = itertools.pairwise(self.words)
        halfway = [(int(one["frame"][-1]) + int(other["frame"][0]) + 1) // 2 for one, other in pairs]
        return np.add.reduceat(lost, [0, *(frame - self.letters.first_frame for frame in halfway)])
