"""Cut a stream of CTC probabilities into segments of timed words, at endpoints."""

from dataclasses import dataclass, replace

import numpy as np

from edgestt.decoding.ctc.search import NEVER, Hypothesis, Options, Search
from edgestt.decoding.ctc.words import timed_words
from edgestt.decoding.settings import DecodingSettings
from edgestt.results import Alternative, Segment

# Pruning: the least likely label tried, and how far below the best a hypothesis may fall. With a closed vocabulary,
# the right word may need labels of very low probability, so the search looks further. A draft gets half the work,
# which adds one word error in a thousand words.
OPEN_PRUNING = (2e-4, 14.0)
CLOSED_PRUNING = (1e-5, 30.0)
_DRAFT_PRUNING = (1e-3, 10.0)
_OPEN_SECONDS = 15.0  # Older text is settled.


def _pruning(settings: DecodingSettings) -> tuple[float, float]:
    vocabulary = settings.vocabulary
    if vocabulary.bias.is_closed:
        return CLOSED_PRUNING
    needs_rivals = vocabulary.hot_words or vocabulary.phrases or settings.alternatives > 1
    return _DRAFT_PRUNING if settings.is_draft and not needs_rivals else OPEN_PRUNING


@dataclass
class Segmenter:
    """Beam search and endpointing for one stream of free speech."""

    settings: DecodingSettings
    search: Search

    @classmethod
    def start(cls, settings: DecodingSettings) -> "Segmenter":
        def frames(seconds: float) -> int:
            return round(min(seconds / settings.frame_seconds, NEVER))

        bias = settings.vocabulary.bias
        label_floor, score_range = _pruning(settings)
        options = Options(
            beam_width=settings.beam_width,
            greedy=settings.beam_width == 1 and not (bias.model or bias.hot_words),
            label_floor=label_floor,
            score_range=score_range,
            open_frames=frames(_OPEN_SECONDS),
            silence_frames=frames(settings.endpoints.silence_seconds),
            longest_frames=frames(settings.endpoints.longest_seconds),
        )
        return cls(settings, Search(bias, options))

    def fork(self) -> "Segmenter":
        return replace(self, search=self.search.fork())

    def push(self, probabilities: np.ndarray) -> list[Segment]:
        """Return the segments that have ended."""
        segments = []
        while len(probabilities):
            used, at_endpoint = self.search.push(probabilities)
            probabilities = probabilities[used:]
            if at_endpoint:
                segments += self.end()
        return segments

    def end(self) -> list[Segment]:
        """End the segment in progress, and begin the next."""
        segments = self.current(ending=True)
        self.search.restart()
        return segments

    def has_whole_phrase(self) -> bool:
        return False

    def partial(self) -> list[Segment]:
        return self.current(ending=False)

    def current(self, ending: bool = False) -> list[Segment]:
        """The segment in progress, if it has words."""
        alternatives = tuple(map(self._alternative, self.search.best(self.settings.alternatives, ending)))
        return [Segment(alternatives)] if alternatives and alternatives[0].words else []

    def _alternative(self, hypothesis: Hypothesis) -> Alternative:
        vocabulary = self.settings.vocabulary
        words = timed_words(hypothesis.tokens, vocabulary.alphabet, self.settings.frame_seconds)
        return Alternative(vocabulary.spellings.applied(words), hypothesis.score)
