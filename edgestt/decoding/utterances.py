"""Segments with a phrase list. The free search finds the endpoints, and a second search follows it through the list."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from edgestt.decoding.alignment import Letters
from edgestt.decoding.judge import Judge
from edgestt.decoding.proposals import MOST_PROPOSALS, PhraseSearch
from edgestt.decoding.segments import SearchSettings, Segmenter
from edgestt.lm.walker import Walker
from edgestt.results import Alternative, Segment

_LONGEST_SECONDS = 60.0  # Longer speech matches nothing.
_LEADING_FRAMES = 25


@dataclass(frozen=True)
class Utterance(Segment):
    """Speech that is still to be judged. Where the free search had no words, it borrows the best listed ones."""

    judge: Judge | None = None
    has_free_words: bool = True

    def by_letters(self, audio_seconds: float) -> list[Segment]:
        assert self.judge
        free = [Segment(self.alternatives)] if self.has_free_words else []
        return self.judge.segments(self.judge.by_letters(self.words), free, audio_seconds)


class PhraseSegmenter(Segmenter):
    """Its segments are utterances."""

    def __init__(self, settings: SearchSettings) -> None:
        super().__init__(settings)
        self._first_frame = 0
        self._held = np.empty((0, len(settings.vocabulary.alphabet.labels) + 1), np.float32)
        self._phrases: PhraseSearch | None = None  # From an utterance's first letter on.
        self._is_too_long = False
        self._shown: list[Segment] | None = None

    def fork(self) -> Self:
        twin = super().fork()
        twin._phrases = self._phrases and self._phrases.fork()
        return twin

    def end(self, audio_seconds: float) -> list[Segment]:
        utterances = self._utterances(audio_seconds)
        self.search.restart()
        self._forget(len(self._held))
        self._phrases, self._is_too_long, self._shown = None, False, None
        return list(utterances)

    def shown(self, audio_seconds: float) -> list[Segment]:
        """Only a whole match, unless free text is wanted too."""
        if self._settings.vocabulary.fall_back:
            return super().shown(audio_seconds)
        if self._shown is None:
            self._shown = [each for one in self._utterances(audio_seconds) for each in one.by_letters(audio_seconds)]
        return self._shown

    def is_complete(self, audio_seconds: float) -> bool:
        """Whether a listed sentence has been said, and no other begins with it."""
        grammar = self._settings.vocabulary.phrases
        assert grammar
        for utterance in self._utterances(audio_seconds):
            assert utterance.judge
            for best in utterance.judge.by_letters(utterance.words)[:1]:
                last = best.spoken[-best.sentences[-1].word_count :]
                return not best.has_free_text and not Walker(grammar, free_words=last[:1]).can_go_on(last)
        return False

    def _take(self, probabilities: np.ndarray) -> None:
        self._held, self._shown = np.concatenate([self._held, probabilities]), None
        self._is_too_long |= len(self._held) * self._settings.frame_seconds > _LONGEST_SECONDS
        if self._is_too_long:
            self._forget(len(self._held))
        elif self._phrases:
            self._phrases.push(probabilities)
        else:
            letters = Letters.of(self._held, self._first_frame, self._settings.vocabulary.alphabet)
            has_letter = letters.scores.argmax(axis=1) < self._held.shape[1] - 1
            first = int(has_letter.argmax()) if has_letter.any() else len(has_letter)
            self._forget(max(0, first - _LEADING_FRAMES))
            if has_letter.any():
                self._phrases = PhraseSearch(self._settings)
                self._phrases.push(self._held)

    def _forget(self, frames: int) -> None:
        self._first_frame += frames
        self._held = self._held[frames:]

    def _utterances(self, audio_seconds: float) -> list[Utterance]:
        settings = self._settings
        count = max(MOST_PROPOSALS, settings.alternatives)
        found = self._phrases.best(count) if self._phrases and not self._is_too_long else []
        letters = Letters.of(self._held, self._first_frame, settings.vocabulary.alphabet)
        judge = Judge(settings, letters, found)
        if free := self.current(audio_seconds, ending=True):
            return [Utterance(free[0].alternatives, judge=judge)]
        if found and (placed := letters.place(found[0])):
            words = tuple(settings.word(tokens.tolist(), audio_seconds) for tokens in placed.words)
            return [Utterance((Alternative(words, placed.fit),), judge=judge, has_free_words=False)]
        return []
