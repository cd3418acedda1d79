"""One stream's recognition, from samples at the model's rate to segments."""

import copy
from collections.abc import Iterator

import numpy as np

from edgestt.decoding.segments import SearchSettings, Segmenter
from edgestt.pipeline.clock import Clock
from edgestt.pipeline.letters import AcousticRunner, LetterStream
from edgestt.pipeline.placement import Placement
from edgestt.results import Segment


class FirstPass:
    """The acoustic network and its search. `seconds` is always how much audio the stream has had."""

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
        return self._decode(self._letters.push(samples), seconds)

    def finish(self, seconds: float) -> list[Segment]:
        segments = self._decode(self._letters.finish(), seconds)
        with self._clock.timing("decode"):
            return segments + self.segmenter.current(seconds, ending=True)

    def _decode(self, chunks: Iterator[np.ndarray], seconds: float) -> list[Segment]:
        segments = []
        for probabilities in chunks:
            with self._clock.timing("decode"):
                segments += self.segmenter.push(probabilities, seconds)
        return segments
