"""Cut a stream of probabilities into segments of timed words."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from edgestt.decoding.search import NEVER, Bias, Hypothesis, Options, Search
from edgestt.errors import ConfigError
from edgestt.results import Alternative, Segment, Word
from edgestt.text.alphabet import Alphabet

# Pruning: the least likely label tried, and how far below the best a hypothesis may fall. Where spellings
# are barred, the right word may need letters that were hardly heard, so the search looks further.
OPEN_PRUNING = (2e-4, 14.0)
CLOSED_PRUNING = (1e-5, 30.0)
PHRASE_PRUNING = (1e-7, 40.0)
_OPEN_SECONDS = 15.0  # Older text is settled.

# How much worse than the likeliest labels a listed phrase may fit, as a natural log: in all, and per letter.
PHRASE_SHORTFALL = (8.0, 0.25)


@dataclass(frozen=True)
class Endpoints:
    """When a segment ends: after this much silence, or at this length. Either may be `math.inf`."""

    silence_seconds: float = 1.0
    longest_seconds: float = 30.0

    def __post_init__(self) -> None:
        if not (self.silence_seconds >= 0.1 and self.longest_seconds >= 1):
            raise ConfigError(f"{self}: the silence must be at least 0.1 s, and the longest segment at least 1 s")


@dataclass(frozen=True)
class SearchSettings:
    """The settings that a recognizer's streams share."""

    alphabet: Alphabet
    bias: Bias
    frame_seconds: float
    beam_width: int
    endpoints: Endpoints
    alternatives: int = 1

    def search(self) -> Search:
        bias = self.bias
        pruning = PHRASE_PRUNING if bias.phrases else CLOSED_PRUNING if bias.is_closed else OPEN_PRUNING
        greedy = self.beam_width == 1 and not (bias.model or bias.phrases or bias.hot_words)
        spans = (_OPEN_SECONDS, self.endpoints.silence_seconds, self.endpoints.longest_seconds)
        frames = [round(min(seconds / self.frame_seconds, NEVER)) for seconds in spans]
        return Search(bias, Options(self.beam_width, greedy, *pruning, *frames))

    def words(self, hypothesis: Hypothesis, audio_seconds: float) -> tuple[Word, ...]:
        """A word lasts from its first letter to its last; its confidence is their probabilities' geometric mean."""
        words = []
        for is_space, run in itertools.groupby(hypothesis.tokens.tolist(), lambda each: each[0] == self.alphabet.space):
            labels, frames, probabilities = zip(*run, strict=True)
            if is_space or not (text := self.alphabet.text(list(labels))):
                continue
            # The model may finish a word in the silence that is added after the audio.
            end = min((frames[-1] + 1) * self.frame_seconds, audio_seconds)
            start = max(0.0, min(frames[0] * self.frame_seconds, end - self.frame_seconds))
            confidence = math.exp(sum(map(math.log, probabilities)) / len(probabilities))
            words.append(Word(text, round(start, 3), math.floor(end * 1000 + 1e-6) / 1000, round(confidence, 3)))
        return tuple(words)


class Segmenter:
    """One stream's decoding. `audio_seconds` is how much audio the stream has had."""

    def __init__(self, decoder: SearchSettings) -> None:
        self._decoder = decoder
        self.search = decoder.search()

    def push(self, probabilities: np.ndarray, audio_seconds: float) -> list[Segment]:
        segments = []
        while len(probabilities):
            used, at_endpoint = self.search.push(probabilities)
            probabilities = probabilities[used:]
            if at_endpoint:
                segments += self.current(audio_seconds, ending=True)
                self.search.restart()
        return segments

    def current(self, audio_seconds: float, ending: bool) -> list[Segment]:
        """The segment in progress, if it has words. With a phrase list, only a whole match counts."""
        decoder = self._decoder
        if decoder.bias.phrases:
            allowed, per_letter = PHRASE_SHORTFALL
            found = self.search.best(decoder.alternatives, ending=True)
            found = [each for each in found if each.shortfall <= allowed + per_letter * len(each.tokens)]
        else:
            found = self.search.best(decoder.alternatives, ending)
        alternatives = tuple(Alternative(decoder.words(each, audio_seconds), each.score) for each in found)
        return [Segment(alternatives)] if alternatives and alternatives[0].words else []
