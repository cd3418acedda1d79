"""One run of speech through the first pass, from samples at the model's rate to segments."""

import copy
from dataclasses import replace

import numpy as np

from edgestt.decoding.segments import SearchSettings, Segmenter
from edgestt.decoding.utterances import PhraseSegmenter, Utterance
from edgestt.pipeline.letters import AcousticRunner, LetterStream
from edgestt.results import Segment

_WORD_END_FRAMES = 6  # With so many after its last letter, a word is taken to be whole.


class FirstPass:
    """The acoustic network and its search. `seconds` is always how much audio the run has had.

    While a live stream `is_hurried`, it leaves out any second pass.
    """

    is_hurried = False

    def __init__(self, runner: AcousticRunner, settings: SearchSettings, live: bool) -> None:
        self.segmenter = PhraseSegmenter(settings) if settings.vocabulary.phrases else Segmenter(settings)
        self._runner = runner
        self._placement = placement = runner.placement
        self._clock = runner.clock
        self._settings = settings
        assert placement.model.acoustic
        self._letters = LetterStream(
            placement.feature_stream(live), runner, placement.model.acoustic.initial_state(), runner.clock
        )
        self._frames_heard = 0
        self._shown: list[Segment] | None = None

    def push(self, samples: np.ndarray, seconds: float) -> list[Segment]:
        """Return the segments that have ended."""
        return [segment for chunk in self._letters.push(samples) for segment in self._hear(chunk, seconds)]

    def finish(self, seconds: float) -> list[Segment]:
        segments = [segment for chunk in self._letters.finish() for segment in self._hear(chunk, seconds)]
        return segments + self._end(seconds)

    def shown(self, seconds: float) -> list[Segment]:
        """The text that has not ended, with the words in the look-ahead."""
        if self._shown is None:
            ahead = self._letters.ahead()
            with self._clock.timing("decode"):
                self._shown = self.segmenter.shown(seconds) if ahead is None else self._provisional(ahead, seconds)
        return self._shown

    def set_effort(self, beam_width: int | None, is_hurried: bool) -> None:
        self.is_hurried = is_hurried
        if beam_width:
            self.segmenter.search.set_beam_width(beam_width)

    def as_if_ended(self, more_samples: np.ndarray, seconds: float) -> Segmenter:
        """A segmenter that has heard all that is held, and these samples. The run itself can go on."""
        letters, segmenter = copy.copy(self._letters), self.segmenter.fork()
        for probabilities in [*letters.push(more_samples), *letters.finish()]:
            with self._clock.timing("decode"):
                segmenter.push(probabilities, seconds)
        return segmenter

    def has_whole_phrase(self, seconds: float) -> bool:
        """Whether a listed sentence has been said that nothing can extend."""
        if not isinstance(self.segmenter, PhraseSegmenter):
            return False
        segmenter = self.as_if_ended(np.empty(0, np.float32), seconds)
        with self._clock.timing("decode"):
            return isinstance(segmenter, PhraseSegmenter) and segmenter.is_complete(seconds)

    def _provisional(self, ahead: np.ndarray, seconds: float) -> list[Segment]:
        """A last word that may still grow is held back, so that what is shown seldom changes."""
        segmenter = self.segmenter.fork()
        ended = [each for each in segmenter.push(ahead, seconds) if not isinstance(each, Utterance)]
        shown = ended + (segmenter.shown(seconds) or ([] if ended else self.segmenter.shown(seconds)))
        horizon = (self._frames_heard + len(ahead) - _WORD_END_FRAMES) * self._settings.frame_seconds
        if shown and shown[-1].matched is None and shown[-1].end > horizon:
            last = shown.pop()
            whole = [replace(each, words=each.words[:-1]) for each in last.alternatives]
            if whole[0].words:
                shown.append(replace(last, alternatives=tuple(whole)))
        return shown

    def _hear(self, probabilities: np.ndarray, seconds: float) -> list[Segment]:
        self._frames_heard += len(probabilities)
        self._shown = None
        with self._clock.timing("decode"):
            return self._judged(self.segmenter.push(probabilities, seconds), seconds)

    def _end(self, seconds: float) -> list[Segment]:
        with self._clock.timing("decode"):
            return self._judged(self.segmenter.end(seconds), seconds)

    def _judged(self, ended: list[Segment], seconds: float) -> list[Segment]:
        segments = []
        for segment in ended:
            segments += segment.by_letters(seconds) if isinstance(segment, Utterance) else [segment]
        return segments
