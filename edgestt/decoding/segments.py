"""Cut a stream of probabilities into segments of timed words."""

import bisect
import copy
import itertools
import math
from dataclasses import dataclass
from numbers import Real
from typing import Self

import numpy as np

from edgestt.decoding.search import NEVER, Hypothesis, Options, Search
from edgestt.decoding.vocabulary import Vocabulary
from edgestt.errors import ConfigError, check_types
from edgestt.results import Alternative, Segment, Word
from edgestt.text.scripts import word_spans

_Token = tuple[int, int, float]  # A label, its frame and its probability.

# Pruning: the least likely label tried, and how far below the best a hypothesis may fall. Where spellings
# are barred, the right word may need letters that were hardly heard, so the search looks further.
OPEN_PRUNING = (2e-4, 14.0)
CLOSED_PRUNING = (1e-5, 30.0)
_OPEN_SECONDS = 15.0  # Older text is settled.


@dataclass(frozen=True)
class Endpoints:
    """When a segment ends: after this much silence, or at this length. Either may be `math.inf`."""

    silence_seconds: float = 1.0
    longest_seconds: float = 30.0

    def __post_init__(self) -> None:
        check_types(Real, silence_seconds=self.silence_seconds, longest_seconds=self.longest_seconds)
        if not (self.silence_seconds >= 0.1 and self.longest_seconds >= 1):
            raise ConfigError(f"{self}: the silence must be at least 0.1 s, and the longest segment at least 1 s")


@dataclass(frozen=True)
class SearchSettings:
    """The settings that a recognizer's streams share."""

    vocabulary: Vocabulary
    frame_seconds: float
    beam_width: int
    endpoints: Endpoints
    alternatives: int = 1

    def search(self) -> Search:
        bias = self.vocabulary.bias
        label_floor, score_range = CLOSED_PRUNING if bias.is_closed else OPEN_PRUNING
        options = Options(
            beam_width=self.beam_width,
            greedy=self.beam_width == 1 and not (bias.model or bias.hot_words),
            label_floor=label_floor,
            score_range=score_range,
            open_frames=self._frames(_OPEN_SECONDS),
            silence_frames=self._frames(self.endpoints.silence_seconds),
            longest_frames=self._frames(self.endpoints.longest_seconds),
        )
        return Search(bias, options)

    def _frames(self, seconds: float) -> int:
        return round(min(seconds / self.frame_seconds, NEVER))

    def words(self, hypothesis: Hypothesis, audio_seconds: float) -> tuple[Word, ...]:
        space = self.vocabulary.alphabet.space
        runs = itertools.groupby(hypothesis.tokens.tolist(), lambda token: token[0] == space)
        pieces = [piece for is_space, run in runs if not is_space for piece in self._by_character(list(run))]
        words = [self.word(piece, audio_seconds) for piece in pieces]
        return self.vocabulary.spellings.applied([word for word in words if word.word])

    def _by_character(self, run: list[_Token]) -> list[list[_Token]]:
        """In a script that has no spaces, a run of letters is many words."""
        labels = self.vocabulary.alphabet.labels
        text = b"".join(labels[label] for label, _, _ in run).decode(errors="surrogateescape")
        if text.isascii():
            return [run]
        ends = list(itertools.accumulate(len(labels[label]) for label, _, _ in run))
        word_starts = [len(text[:start].encode(errors="surrogateescape")) for start, _ in word_spans(text)[1:]]
        cuts = sorted({0, len(run), *(bisect.bisect_right(ends, start) for start in word_starts)})
        return [run[start:stop] for start, stop in itertools.pairwise(cuts)]

    def word(self, tokens: list[_Token], audio_seconds: float) -> Word:
        """A word lasts from its first letter to its last; its confidence is their probabilities' geometric mean."""
        labels, frames, probabilities = zip(*tokens, strict=True)
        # The model may finish a word in the silence that is added after the audio.
        end = min((frames[-1] + 1) * self.frame_seconds, audio_seconds)
        start = max(0.0, min(frames[0] * self.frame_seconds, end - self.frame_seconds))
        confidence = math.exp(sum(map(math.log, probabilities)) / len(probabilities))
        return Word(
            word=self.vocabulary.alphabet.text(list(labels)),
            start=round(start, 3),
            end=math.floor(end * 1000 + 1e-6) / 1000,
            confidence=round(confidence, 3),
        )


class Segmenter:
    """One stream's decoding. `audio_seconds` is how much audio the stream has had."""

    def __init__(self, settings: SearchSettings) -> None:
        self._settings = settings
        self.search = settings.search()

    def fork(self) -> Self:
        twin = copy.copy(self)
        twin.search = self.search.fork()
        return twin

    def push(self, probabilities: np.ndarray, audio_seconds: float) -> list[Segment]:
        segments = []
        while len(probabilities):
            used, at_endpoint = self.search.push(probabilities)
            self._take(probabilities[:used])
            probabilities = probabilities[used:]
            if at_endpoint:
                segments += self.end(audio_seconds)
        return segments

    def end(self, audio_seconds: float) -> list[Segment]:
        """End the segment in progress, and begin the next."""
        segments = self.current(audio_seconds, ending=True)
        self.search.restart()
        return segments

    def shown(self, audio_seconds: float) -> list[Segment]:
        """What a partial result shows of the segment in progress."""
        return self.current(audio_seconds, ending=False)

    def _take(self, probabilities: np.ndarray) -> None:
        """The search has read these frames."""

    def current(self, audio_seconds: float, ending: bool) -> list[Segment]:
        """The segment in progress, if it has words."""
        settings = self._settings
        found = self.search.best(settings.alternatives, ending)
        alternatives = tuple(Alternative(settings.words(each, audio_seconds), each.score) for each in found)
        return [Segment(alternatives)] if alternatives and alternatives[0].words else []
