"""One stream's second pass: passages in, the first pass's segments out with their final words."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edgestt.decoding.alignment import Letters
from edgestt.decoding.check import Check
from edgestt.decoding.hotwriting import hot_spellings
from edgestt.decoding.reading import DecoderPrograms, Reading
from edgestt.decoding.segments import SearchSettings
from edgestt.decoding.writing import write
from edgestt.results import Alternative, Segment, Word

_TOKENS_PER_LETTER = 0.6  # Twice the usual. Past that, and a few more, the decoder is repeating itself.
_SPARE_TOKENS = 12


@dataclass(frozen=True)
class Passage:
    """Speech that was encoded alone, and what the first pass made of it.

    Where it was cut out of longer speech, it reaches a few words past `cut_seconds`. These belong to the next passage,
    but they tell the decoder that the sentence goes on.
    """

    frames: np.ndarray
    letters: Letters
    heard: Sequence[Word]
    cut_seconds: float


class SecondPass:
    """A passage may hold several segments, or part of one. Its words wait here until their segment has ended."""

    def __init__(self, programs: DecoderPrograms, settings: SearchSettings) -> None:
        self._programs = programs
        self._settings = settings
        self._check = Check(settings)
        self._hot = hot_spellings(settings.vocabulary, programs.tokens)
        self._words: list[Word] = []
        self._word_after_cut: Word | None = None

    def rewrite(self, passage: Passage, audio_seconds: float) -> Reading:
        """Return the decoder at the passage's start, where it can weigh other texts."""
        reading = self._programs.begin(passage.frames)
        heard = " ".join(word.word for word in passage.heard)
        goes_on = passage.heard[-1].start >= passage.cut_seconds
        most_tokens = round(_SPARE_TOKENS + _TOKENS_PER_LETTER * len(heard))
        written = itertools.islice(write(reading, heard, self._hot, goes_on), most_tokens)
        text = self._programs.tokens.decode(token for token, _ in written)
        self._programs.rest()
        words = self._check.words(text, passage.heard, passage.letters, audio_seconds)
        kept = [word for word in words if word.start < passage.cut_seconds]
        self._words += self._following_on(kept)
        self._word_after_cut = next(iter(words[len(kept) :]), None)
        return reading

    def keep(self, heard: Sequence[Word]) -> None:
        """Let a passage's words stand as the first pass had them."""
        self._words += heard

    def finish(self, segment: Segment, before: float) -> list[Segment]:
        """Give a segment the words that start before a time. With none, it is dropped."""
        words = [word for word in self._words if word.start < before]
        del self._words[: len(words)]
        if not words:
            return []
        final = Alternative(self._settings.vocabulary.spellings.applied(words), score=segment.alternatives[0].score)
        others = [each for each in segment.alternatives if each.text != final.text]
        return [Segment((final, *others)[: self._settings.alternatives])]

    def _following_on(self, words: list[Word]) -> list[Word]:
        """Only the passage before can know whether this one's first word takes a capital."""
        foreseen = self._word_after_cut
        if not (words and foreseen and foreseen.written[:1].lower() == words[0].written[:1].lower()):
            return words
        return [replace(words[0], written=foreseen.written[:1] + words[0].written[1:]), *words[1:]]
