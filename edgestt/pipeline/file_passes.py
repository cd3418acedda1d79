"""Two passes over a recording. Both read the same frames, so most audio is encoded once."""

import math

import numpy as np

from edgestt.decoding.second_pass import Passage
from edgestt.features.steps import StepSpec
from edgestt.features.windows import SHORTEST_WINDOW, TAIL, whole_steps
from edgestt.pipeline.passages import EDGE, WINDOW, TwoPasses, with_limits
from edgestt.results import Segment

_SLACK = 100  # The last window takes so many more frames, rather than leave a scrap.


class FilePasses(TwoPasses):
    def push(self, samples: np.ndarray, seconds: float) -> list[Segment]:
        self._held = self._held.plus(samples)
        segments = []
        while self._held.whole_frames >= self._start + WINDOW + _SLACK:
            segments += self._next_window(seconds)
        return segments

    def finish(self, seconds: float) -> list[Segment]:
        if not len(self._held.samples):
            return []
        length = whole_steps(self._held.begun_frames + TAIL - self._start)
        frames, probabilities = self._listen(length, after=self._spec.look_ahead)
        ended = self._hear(probabilities, seconds) + self._end(seconds)
        self._rewrite(Passage(frames, self._letters_of(probabilities), self._heard(ended), math.inf), seconds)
        return self._finish_each(ended, current=[])

    def _next_window(self, seconds: float) -> list[Segment]:
        frames, probabilities = self._listen(WINDOW - EDGE, after=EDGE)
        letters = self._letters_of(probabilities)
        cut = self._widest_pause(letters)
        kept, rest = np.split(probabilities, [cut - self._start])
        if (space := letters.alphabet.space) >= 0:  # The next window will not begin with one.
            kept[-1] = np.arange(kept.shape[1]) == space
        ended = self._hear(kept, seconds)
        with self._clock.timing("decode"):
            current = self.segmenter.current(seconds, ending=False)
            ahead = self.segmenter.fork()
            further = ahead.push(rest, seconds) + ahead.current(seconds, ending=False)
        heard, stop = self._reaching_past(cut, self._heard(ended + further))
        passage = Passage(frames[: stop - self._start], letters.between(self._start, stop), heard, self._seconds(cut))
        self._rewrite(passage, seconds)
        self._move_to(cut)
        return self._finish_each(ended, current)

    @property
    def _spec(self) -> StepSpec:
        spec = self._placement.model.features
        assert isinstance(spec, StepSpec)
        return spec

    def _listen(self, length: int, after: int) -> tuple[np.ndarray, np.ndarray]:
        """A window's frames, and the probabilities for so many of them. The LSTM starts afresh."""
        encoder, acoustic = self._placement.encoder, self._placement.model.acoustic
        assert encoder and acoustic
        with self._clock.timing("frontend"):
            frames = encoder(self._held.cut(self._start, self._start + max(length + after, SHORTEST_WINDOW)))
            steps = self._spec.steps(frames, 0, length)
        probabilities, _ = self._runner.run(steps, acoustic.initial_state())
        return frames, probabilities

    def _rewrite(self, passage: Passage, seconds: float) -> None:
        if passage.heard:
            with self._clock.timing("second_pass"):
                self._second.rewrite(passage, seconds)

    def _finish_each(self, ended: list[Segment], current: list[Segment]) -> list[Segment]:
        return [each for segment, limit in with_limits(ended, current) for each in self._second.finish(segment, limit)]
