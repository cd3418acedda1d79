"""Where to cut long speech. The decoder wants chunks that begin in a pause."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from edgestt.decoding.chunk import Ending
from edgestt.decoding.ctc.alignment import CtcLogProbs
from edgestt.features.logmel import BLOCK_SECONDS
from edgestt.features.windows import block_at, whole_steps
from edgestt.results import Segment, Word

WINDOW_SECONDS = 14.0  # Longer speech is cut.
BEFORE_SPEECH_SECONDS = 0.4  # A chunk begins with at most so much silence.
_EARLIEST_CUT_SECONDS = 8.0
_LATEST_CUT_SECONDS = 12.8
_LEAST_SPACE_PROBABILITY = 0.5
_LONGEST_GAP_IN_A_WORD_SECONDS = 0.4
_WORDS_AFTER_CUT = 3
_AFTER_LAST_WORD_SECONDS = 0.08


def widest_pause(log_probs: CtcLogProbs) -> float:
    """Where to cut a window. Of two pauses alike the later wins, since what follows is encoded again."""
    start = log_probs.start_seconds
    searched = log_probs.between(start + _EARLIEST_CUT_SECONDS, start + _LATEST_CUT_SECONDS)
    edges = np.flatnonzero(np.diff(searched.is_blank, prepend=False, append=False))
    starts, stops = edges[::2], edges[1::2]
    if not len(starts):
        return searched.stop_seconds
    spaces = np.append(0, np.exp(searched.scores[:, searched.alphabet.space]).cumsum(dtype=float))
    is_between_words = spaces[stops] - spaces[starts] > _LEAST_SPACE_PROBABILITY
    is_between_words |= (stops - starts) * searched.frame_seconds > _LONGEST_GAP_IN_A_WORD_SECONDS
    widths = (stops - starts) * (1 + stops / len(searched.scores))
    best = np.argmax(np.where(is_between_words, widths, widths / len(searched.scores)))
    middle = searched.seconds_at(int(starts[best] + stops[best]) // 2)
    cut = max(middle, searched.seconds_at(int(stops[best])) - BEFORE_SPEECH_SECONDS)
    return round(whole_steps(block_at(cut)) * BLOCK_SECONDS, 3)


def words_from(start_seconds: float, segments: Sequence[Segment]) -> list[Word]:
    return [word for segment in segments for word in segment.words if word.start >= start_seconds]


def reaching_past(cut_seconds: float, words: list[Word], start_seconds: float) -> tuple[list[Word], float]:
    """The words of a chunk that is cut at a time, with a few more, and the time at which those end."""
    before = [word for word in words if word.start < cut_seconds]
    after = words[len(before) :][:_WORDS_AFTER_CUT]
    if not before:
        return [], cut_seconds
    if not after:
        return before, start_seconds + WINDOW_SECONDS
    return before + after, after[-1].end + _AFTER_LAST_WORD_SECONDS


def endings(ended: list[Segment], current: list[Segment]) -> list[Ending]:
    """Each segment that has ended owns the time up to halfway to the next one."""
    limits = [(one.end + other.start) / 2 for one, other in itertools.pairwise(ended + current)]
    return [Ending(segment, limit) for segment, limit in zip(ended, [*limits, math.inf], strict=False)]
