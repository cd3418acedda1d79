"""CTC forced alignment of known words. The work is in core/align.c."""

import itertools
import math
from collections.abc import Sequence
from ctypes import c_float, c_uint32, c_void_p
from dataclasses import dataclass, replace

import numpy as np

from edgestt import core
from edgestt.decoding.ctc.search import TOKEN
from edgestt.decoding.ctc.words import timed_word
from edgestt.results import Word
from edgestt.text.alphabet import Alphabet

_LEAST_PROBABILITY = 1e-5  # So that no single label decides.


@dataclass(frozen=True)
class CtcLogProbs:
    """The acoustic network's output for a stretch of a stream, as natural logs [frame, label].

    A space counts as a blank, so "dash wood" fits as well as "dashwood".
    """

    scores: np.ndarray
    first_frame: int
    frame_seconds: float
    alphabet: Alphabet

    @classmethod
    def of(cls, probabilities: np.ndarray, first_frame: int, frame_seconds: float, alphabet: Alphabet) -> "CtcLogProbs":
        merged = np.array(probabilities, np.float32)
        if alphabet.space >= 0:
            merged[:, -1] += merged[:, alphabet.space]
        return cls(np.log(np.maximum(merged, np.float32(_LEAST_PROBABILITY))), first_frame, frame_seconds, alphabet)

    @property
    def start_seconds(self) -> float:
        return self.seconds_at(0)

    @property
    def stop_seconds(self) -> float:
        return self.seconds_at(len(self.scores))

    @property
    def is_blank(self) -> np.ndarray:
        """For each frame, whether the blank is its likeliest label."""
        return np.asarray(self.scores.argmax(axis=1) == self.scores.shape[1] - 1)

    def seconds_at(self, row: int) -> float:
        return round((self.first_frame + row) * self.frame_seconds, 3)

    def between(self, start_seconds: float, stop_seconds: float) -> "CtcLogProbs":
        start = max(round(start_seconds / self.frame_seconds) - self.first_frame, 0)
        stop = max(round(stop_seconds / self.frame_seconds) - self.first_frame, start)
        return replace(self, scores=self.scores[start:stop], first_frame=self.first_frame + start)

    def log_prob(self, words: Sequence[str]) -> float:
        """That of their likeliest path. It is minus infinity if the frames are too few."""
        alignment = self.align(words)
        return alignment.log_prob if alignment else -math.inf

    def align(self, words: Sequence[str]) -> "Alignment | None":
        """None if the frames are too few."""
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
        room = core.address(best), core.address(steps), core.address(on_path)
        log_prob = align(core.address(self.scores), frames, width, tokens.ctypes.data, len(tokens), *room)
        if not math.isfinite(log_prob):
            return None
        tokens["frame"] += self.first_frame
        edges = itertools.accumulate(map(len, spelled), initial=0)
        by_word = [tokens[start:stop] for start, stop in itertools.pairwise(edges)]
        return Alignment(self, log_prob, by_word, on_path)


@dataclass(frozen=True)
class Alignment:
    """Words on their likeliest path: each word's tokens, and each frame's score."""

    log_probs: CtcLogProbs
    log_prob: float
    word_tokens: list[np.ndarray]
    on_path: np.ndarray

    def words(self) -> list[Word]:
        alphabet, frame_seconds = self.log_probs.alphabet, self.log_probs.frame_seconds
        return [timed_word(tokens.tolist(), alphabet, frame_seconds) for tokens in self.word_tokens]

    def word_log_ratios(self) -> np.ndarray:
        """How each word fits beside the likeliest labels, halfway to its neighbours; then the remaining frames."""
        by_frame = self.on_path - self.log_probs.scores.max(axis=1)
        sums = np.append(0, by_frame.cumsum(dtype=float))
        spans = [tokens["frame"][[0, -1]].astype(int) - self.log_probs.first_frame for tokens in self.word_tokens]
        if not spans:
            return sums[-1:]
        halfway = [(one[1] + other[0] + 1) // 2 for one, other in itertools.pairwise(spans)]
        by_word = np.diff(sums[[spans[0][0], *halfway, spans[-1][1] + 1]])
        return np.append(by_word, sums[-1] - by_word.sum())
