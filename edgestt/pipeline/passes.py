"""One stream's recognition, from samples at the model's rate to segments."""

import copy

import numpy as np

from edgestt.decoding.segments import SearchSettings, Segmenter
from edgestt.pipeline.clock import Clock
from edgestt.pipeline.letters import AcousticRunner, LetterStream
from edgestt.pipeline.placement import Placement
from edgestt.results import Segment


class FirstPass:
    """The acoustic network and its search. `seconds` is always how much audio the stream has had.

    While a live stream `is_hurried`, it leaves out any second pass.
    """

    is_hurried = False

    def __init__(self, placement: Placement, settings: SearchSettings, live: bool, clock: Clock) -> None:
        self.runner = AcousticRunner(placement, clock)
        self.segmenter = Segmenter(settings)
        self._letters = LetterStream(
            placement.feature_stream(live), self.runner, placement.model.acoustic.initial_state(), clock
        )
        self._clock = clock

    def fork(self) -> "FirstPass":
        """A twin that goes on from here by itself."""
        twin = copy.copy(self)
        twin.segmenter = self.segmenter.fork()
        twin._letters = copy.copy(self._letters)
        return twin

    def push(self, samples: np.ndarray, seconds: float) -> list[Segment]:
        """Return the segments that have ended."""
        return [segment for chunk in self._letters.push(samples) for segment in self._hear(chunk, seconds)]

    def finish(self, seconds: float) -> list[Segment]:
        segments = [segment for chunk in self._letters.finish() for segment in self._hear(chunk, seconds)]
        return segments + self._end(seconds)

    def _hear(self, probabilities: np.ndarray, seconds: float) -> list[Segment]:
        with self._clock.timing("decode"):
            return self.segmenter.push(probabilities, seconds)

    def _end(self, seconds: float) -> list[Segment]:
        with self._clock.timing("decode"):
            return self.segmenter.current(seconds, ending=True)
