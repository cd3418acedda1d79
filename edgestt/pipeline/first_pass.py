"""The first pass over one run of speech: features, the acoustic network, and the CTC search."""

import copy
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from edgestt.decoding.ctc.segmenter import Segmenter
from edgestt.decoding.phrases.utterance import CtcSegment
from edgestt.decoding.settings import DecodingSettings
from edgestt.network.network import Network, StockGraph
from edgestt.network.reference import softmax
from edgestt.network.state import State
from edgestt.pipeline.clock import Clock
from edgestt.pipeline.frontend import FeatureStream
from edgestt.placement.fallback import FallbackProgram
from edgestt.results import Segment

if TYPE_CHECKING:
    from edgestt.decoding.phrases.segmenter import PhraseSegmenter

_WORD_END_SECONDS = 0.12  # With so long after its last label, a word is taken to be whole.
_LATE_LABEL_SECONDS = 0.06


@dataclass(frozen=True)
class AcousticModel:
    """The acoustic network on its delegate. `label_count` includes the blank."""

    network: Network | StockGraph
    program: FallbackProgram
    label_count: int
    most_steps: int

    def run(self, steps: np.ndarray, state: State, clock: Clock) -> tuple[np.ndarray, State]:
        """Return probabilities [frames, labels], and the new state."""
        parts = []
        for start in range(0, len(steps), self.most_steps):
            started = time.perf_counter()
            output, program = self.program.run(steps[start : start + self.most_steps], state)
            parts.append(softmax(output.values.reshape(-1, self.label_count)))
            clock.stages["acoustic"] += output.kernel_seconds or time.perf_counter() - started
            clock.stages["transfer"] += output.transfer_seconds
            clock.acoustic_devices[program.delegate] = program.device
            state = output.state
        return np.concatenate(parts), state


@dataclass
class ProbabilityStream:
    """CTC probabilities for one run of speech, a window at a time."""

    features: FeatureStream
    acoustic: AcousticModel
    clock: Clock
    state: State

    def fork(self) -> "ProbabilityStream":
        return replace(self, features=copy.copy(self.features))

    def push(self, samples: np.ndarray) -> Iterator[np.ndarray]:
        return self._run(self.features.push(samples))

    def finish(self) -> Iterator[np.ndarray]:
        return self._run(self.features.finish())

    def push_steps(self, steps: np.ndarray) -> np.ndarray:
        probabilities, self.state = self.acoustic.run(steps, self.state, self.clock)
        return probabilities

    def ahead(self) -> np.ndarray | None:
        """Provisional probabilities for the last window's look-ahead."""
        steps = self.features.ahead()
        return self.acoustic.run(steps, self.state, self.clock)[0] if len(steps) else None

    def _run(self, windows: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
        while True:
            with self.clock.timing("frontend"):
                steps = next(windows, None)
            if steps is None:
                return
            yield self.push_steps(steps)


def start_segmenter(settings: DecodingSettings) -> "Segmenter | PhraseSegmenter":
    if grammar := settings.vocabulary.phrases:
        from edgestt.decoding.phrases.segmenter import PhraseSegmenter
        from edgestt.decoding.phrases.verifier import Verifier

        return PhraseSegmenter.start(Verifier(settings, grammar))
    return Segmenter.start(settings)


@dataclass(frozen=True)
class FirstPassOutput:
    """One window's CTC probabilities, and the segments that ended in it."""

    probabilities: np.ndarray
    ended: list[Segment] = field(default_factory=list)


class FirstPass:
    def __init__(self, probabilities: ProbabilityStream, settings: DecodingSettings) -> None:
        self.segmenter = start_segmenter(settings)
        self.samples_wanted = probabilities.features.samples_wanted
        self._probabilities = probabilities
        self._clock = probabilities.clock
        self._settings = settings
        self._frame_seconds = settings.frame_seconds
        self._frame_count = 0
        self._partial: list[Segment] | None = None

    def push(self, samples: np.ndarray) -> Iterator[FirstPassOutput]:
        return map(self._search, self._probabilities.push(samples))

    def finish(self) -> Iterator[FirstPassOutput]:
        """The last windows. `end` then gives the last segment."""
        return map(self._search, self._probabilities.finish())

    def push_steps(self, steps: np.ndarray) -> FirstPassOutput:
        """In place of the last windows, steps from frames that were encoded elsewhere."""
        return self._search(self._probabilities.push_steps(steps))

    def end(self) -> list[Segment]:
        with self._clock.timing("decode"):
            return self.segmenter.end()

    def partial(self) -> list[Segment]:
        """The text that has not ended, with the words in the look-ahead."""
        if self._partial is None:
            ahead = self._probabilities.ahead()
            with self._clock.timing("decode"):
                self._partial = self.segmenter.partial() if ahead is None else self._provisional(ahead)
        return self._partial

    def as_if_ended(self, more_samples: np.ndarray) -> "Segmenter | PhraseSegmenter":
        """A segmenter that has searched all audio so far, and these samples. The run itself can go on."""
        stream, segmenter = self._probabilities.fork(), self.segmenter.fork()
        frame_count = self._frame_count
        for probabilities in [*stream.push(more_samples), *stream.finish()]:
            with self._clock.timing("decode"):
                segmenter.push(self._without_opening(probabilities, frame_count))
            frame_count += len(probabilities)
        return segmenter

    def has_whole_phrase(self) -> bool:
        """Whether a listed sentence has been said that nothing can extend."""
        if not self._settings.vocabulary.phrases:
            return False
        segmenter = self.as_if_ended(np.empty(0, np.float32))
        with self._clock.timing("decode"):
            return segmenter.has_whole_phrase()

    def _without_opening(self, probabilities: np.ndarray, first_frame: int) -> np.ndarray:
        """A wake phrase's labels become blanks. Its last letter may come a little later than when it was spotted."""
        if not (opening := self._settings.opening):
            return probabilities
        seconds = (first_frame + np.arange(len(probabilities))) * self._frame_seconds
        silenced = probabilities.copy()
        silenced[seconds < opening.end_seconds, :-1] = 0
        silenced[
            seconds < opening.end_seconds + _LATE_LABEL_SECONDS,
            self._settings.vocabulary.alphabet.spell(opening.text)[-1],
        ] = 0
        silenced[:, -1] = 1 - silenced[:, :-1].sum(axis=1).clip(max=1 - 1e-6)
        return silenced

    def _search(self, probabilities: np.ndarray) -> FirstPassOutput:
        probabilities = self._without_opening(probabilities, self._frame_count)
        self._frame_count += len(probabilities)
        self._partial = None
        with self._clock.timing("decode"):
            return FirstPassOutput(probabilities, self.segmenter.push(probabilities))

    def _provisional(self, ahead: np.ndarray) -> list[Segment]:
        """A last word that may still grow is held back, so that partial text seldom changes."""
        segmenter = self.segmenter.fork()
        ended = [
            each
            for each in segmenter.push(self._without_opening(ahead, self._frame_count))
            if not isinstance(each, CtcSegment)
        ]
        partial = ended + segmenter.partial() or self.segmenter.partial()
        horizon = round((self._frame_count + len(ahead)) * self._frame_seconds - _WORD_END_SECONDS, 3)
        if partial and partial[-1].matched is None and partial[-1].end > horizon:
            last = partial.pop()
            whole = [replace(each, words=each.words[:-1]) for each in last.alternatives]
            if whole[0].words:
                partial.append(replace(last, alternatives=tuple(whole)))
        return partial
