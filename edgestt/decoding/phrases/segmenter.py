"""Segments with a phrase list. The free search finds the endpoints, and a constrained search runs beside it."""

from dataclasses import dataclass, replace

import numpy as np

from edgestt.decoding.ctc.alignment import CtcLogProbs
from edgestt.decoding.ctc.search import Search
from edgestt.decoding.ctc.segmenter import Segmenter
from edgestt.decoding.phrases.candidates import MOST_CANDIDATES
from edgestt.decoding.phrases.search import PhraseSearch
from edgestt.decoding.phrases.utterance import CtcSegment
from edgestt.decoding.phrases.verifier import Verifier
from edgestt.results import Alternative, Segment

_LONGEST_SECONDS = 60.0  # Longer speech matches nothing.
_LEADING_FRAMES = 25


@dataclass
class PhraseSegmenter:
    """It has a Segmenter's methods, but the segments that end are still to be verified."""

    verifier: Verifier
    free: Segmenter
    probabilities: np.ndarray  # Those of the utterance in progress, from `first_frame` on.
    first_frame: int = 0
    constrained: PhraseSearch | None = None  # It starts at an utterance's first label.
    is_too_long: bool = False

    @classmethod
    def start(cls, verifier: Verifier) -> "PhraseSegmenter":
        width = len(verifier.grammar.alphabet.labels) + 1
        return cls(verifier, Segmenter.start(verifier.settings), probabilities=np.empty((0, width), np.float32))

    @property
    def search(self) -> Search:
        return self.free.search

    def fork(self) -> "PhraseSegmenter":
        return replace(self, free=self.free.fork(), constrained=self.constrained and self.constrained.fork())

    def push(self, probabilities: np.ndarray) -> list[Segment]:
        segments = []
        while len(probabilities):
            used, at_endpoint = self.search.push(probabilities)
            self._take(probabilities[:used])
            probabilities = probabilities[used:]
            if at_endpoint:
                segments += self.end()
        return segments

    def end(self) -> list[Segment]:
        ended = self._unverified()
        self.search.restart()
        self._forget(len(self.probabilities))
        self.constrained, self.is_too_long = None, False
        return list(ended)

    def current(self, ending: bool = False) -> list[Segment]:
        return self.free.current(ending)

    def partial(self) -> list[Segment]:
        """Only a whole match, unless free text is wanted too."""
        if self.verifier.settings.vocabulary.fall_back:
            return self.free.partial()
        utterances = [segment.utterance() for segment in self._unverified()]
        return [match for each in utterances for match in self.verifier.early_match(each, must_be_clear=False)]

    def has_whole_phrase(self) -> bool:
        return any(self.verifier.is_complete(segment.utterance()) for segment in self._unverified())

    def _unverified(self) -> list[CtcSegment]:
        """The one in progress, if it has words, as if it ended here."""
        count = max(MOST_CANDIDATES, self.verifier.settings.alternatives)
        found = self.constrained.best(count) if self.constrained and not self.is_too_long else []
        log_probs = self._log_probs()
        if free := self.free.current(ending=True):
            return [CtcSegment(free[0].alternatives, log_probs=log_probs, found=found)]
        if found and (alignment := log_probs.align(found[0])):
            borrowed = Alternative(tuple(alignment.words()), alignment.log_prob)
            return [CtcSegment((borrowed,), log_probs=log_probs, found=found, has_free_words=False)]
        return []

    def _log_probs(self) -> CtcLogProbs:
        frame_seconds, alphabet = self.verifier.settings.frame_seconds, self.verifier.grammar.alphabet
        return CtcLogProbs.of(self.probabilities, self.first_frame, frame_seconds, alphabet)

    def _take(self, probabilities: np.ndarray) -> None:
        settings = self.verifier.settings
        self.probabilities = np.concatenate([self.probabilities, probabilities])
        self.is_too_long |= len(self.probabilities) * settings.frame_seconds > _LONGEST_SECONDS
        if self.is_too_long:
            self._forget(len(self.probabilities))
        elif self.constrained:
            self.constrained.push(probabilities)
        else:
            has_label = ~self._log_probs().is_blank
            first = int(has_label.argmax()) if has_label.any() else len(has_label)
            self._forget(max(0, first - _LEADING_FRAMES))
            if has_label.any():
                self.constrained = PhraseSearch.start(self.verifier.grammar, settings.beam_width)
                self.constrained.push(self.probabilities)

    def _forget(self, frames: int) -> None:
        self.first_frame += frames
        self.probabilities = self.probabilities[frames:]
