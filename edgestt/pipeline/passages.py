"""Two passes over a stream. The decoder wants passages that were encoded alone, and that begin in a pause."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from edgestt.decoding.alignment import Letters
from edgestt.decoding.second_pass import SecondPass
from edgestt.decoding.segments import SearchSettings
from edgestt.features.windows import HeldAudio, whole_steps
from edgestt.pipeline.letters import AcousticRunner
from edgestt.pipeline.passes import FirstPass
from edgestt.results import Segment, Word

# In frames of 20 ms.
WINDOW = 700  # Longer speech is cut.
EDGE = 24  # At a window's end the letters are not to be trusted.
BEFORE_SPEECH = 35
_EARLIEST_CUT = 400
_LATEST_CUT = WINDOW - 60
_AFTER_CUT_WORDS = 3
_AFTER_LAST_WORD = 4


def with_limits(ended: list[Segment], current: list[Segment]) -> list[tuple[Segment, float]]:
    """Each segment that has ended, with the time halfway to the next one."""
    limits = [(one.end + other.start) / 2 for one, other in itertools.pairwise(ended + current)]
    return list(zip(ended, [*limits, math.inf], strict=False))


class TwoPasses(FirstPass):
    """What files and live streams share. `_start` is the frame at which the next passage may begin."""

    def __init__(self, runner: AcousticRunner, settings: SearchSettings, live: bool) -> None:
        super().__init__(runner, settings, live)
        self._second = SecondPass(runner.placement.decoder, settings)
        self._held = HeldAudio()
        self._start = 0

    def _judged(self, ended: list[Segment], seconds: float) -> list[Segment]:
        """That is left to the second pass."""
        return ended

    def _frame(self, seconds: float) -> int:
        return round(seconds / self._settings.frame_seconds)

    def _seconds(self, frame: int) -> float:
        return round(frame * self._settings.frame_seconds, 3)

    def _letters_of(self, probabilities: np.ndarray) -> Letters:
        return Letters.of(probabilities, self._start, self._settings.vocabulary.alphabet)

    def _heard(self, segments: Sequence[Segment]) -> list[Word]:
        """The first pass's words from the passage's start on."""
        return [word for segment in segments for word in segment.words if self._frame(word.start) >= self._start]

    def _widest_pause(self, letters: Letters) -> int:
        """Where to cut a window. Of two pauses alike the later wins, since what follows is encoded again."""
        searched = letters.between(self._start + _EARLIEST_CUT, self._start + _LATEST_CUT)
        is_silent = searched.scores.argmax(axis=1) == searched.scores.shape[1] - 1
        edges = np.flatnonzero(np.diff(is_silent, prepend=False, append=False))
        starts, stops = edges[::2], edges[1::2]
        if not len(starts):
            return searched.stop_frame
        best = np.argmax((stops - starts) * (1 + stops / len(is_silent)))
        middle = max((starts[best] + stops[best]) // 2, stops[best] - BEFORE_SPEECH)
        return whole_steps(searched.first_frame + int(middle))

    def _reaching_past(self, cut: int, heard: list[Word]) -> tuple[list[Word], int]:
        """The words of a passage that is cut at a frame, with a few more, and the frame at which those end."""
        before = [word for word in heard if self._frame(word.start) < cut]
        after = heard[len(before) :][:_AFTER_CUT_WORDS]
        if not before:
            return [], cut
        return before + after, self._frame(after[-1].end) + _AFTER_LAST_WORD if after else self._start + WINDOW

    def _move_to(self, frame: int) -> None:
        self._start = frame
        self._held = self._held.since(frame)
