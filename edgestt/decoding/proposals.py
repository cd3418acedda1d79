"""The listed sentences that an utterance may have been."""

import copy
import difflib
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edgestt.decoding.alignment import Letters, Placed
from edgestt.decoding.search import NEVER, Bias, Options, Search
from edgestt.decoding.segments import SearchSettings
from edgestt.lm.walker import Sentence, Walker, parse
from edgestt.results import Alternative, Segment, Word
from edgestt.text.alphabet import Alphabet
from edgestt.text.spoken import written_words

MOST_PROPOSALS = 6
# The right sentence may need letters that were hardly heard, so this search looks much further than the free one.
_LABEL_FLOOR = 1e-7
_SCORE_RANGE = 45.0
_LEAST_BEAM_WIDTH = 128
# When a text stands in for the letters: the probabilities of any other letter, and of none in a letter's place.
_OTHER_LETTER = 1e-3
_NO_LETTER = 0.02

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Proposal:
    """One listed sentence or several, laid on the letters."""

    spoken: tuple[str, ...]
    sentences: list[Sentence]
    placed: Placed

    @property
    def has_free_text(self) -> bool:
        return any(sentence.has_free_text for sentence in self.sentences)

    def segments(self, settings: SearchSettings, audio_seconds: float) -> list[Segment]:
        words = [settings.word(tokens.tolist(), audio_seconds) for tokens in self.placed.words]
        segments = []
        for sentence in self.sentences:
            own, words = words[: sentence.word_count], words[sentence.word_count :]
            alternative = Alternative(_spelled_as(sentence.written, own, settings), score=self.placed.fit)
            segments.append(Segment((alternative,), matched=True, slots=sentence.slots))
        return segments


def _spelled_as(text: str, words: list[Word], settings: SearchSettings) -> tuple[Word, ...]:
    """Share a written text out among its spoken words."""
    spoken, forms, at = [word.word for word in words], [""] * len(words), 0
    for written in written_words(text):
        place = min(at, len(words) - 1)
        forms[place] = f"{forms[place]} {written}".strip()
        readings = [reading.split() for reading in settings.vocabulary.speller.readings(written, loose=True)]
        at += max((len(each) for each in readings if each == spoken[at : at + len(each)]), default=len(readings[0]))
    return tuple(replace(word, written=form) for word, form in zip(words, forms, strict=True))


def as_if_heard(words: Sequence[str], alphabet: Alphabet) -> np.ndarray:
    """Probabilities in which a text's letters are a little uncertain, with room for a few more."""
    labels = alphabet.spell(" ".join(words))
    frames = np.full((2 * len(labels), len(alphabet.labels) + 1), _OTHER_LETTER, np.float32)
    frames[0::2, -1] = _NO_LETTER
    frames[1::2, -1] = 1
    frames[2 * np.arange(len(labels)), labels] = 1
    return frames


class PhraseSearch:
    """A search among listed sentences. Their wildcards stand for any run of the `free_words`."""

    def __init__(self, settings: SearchSettings, free_words: Sequence[str] = ()) -> None:
        vocabulary = settings.vocabulary
        assert vocabulary.phrases
        self._alphabet = vocabulary.alphabet
        self._walker = Walker(vocabulary.phrases, free_words, vocabulary.phrases.repeats)
        options = Options(
            beam_width=max(settings.beam_width, _LEAST_BEAM_WIDTH),
            label_floor=_LABEL_FLOOR,
            score_range=_SCORE_RANGE,
            open_frames=NEVER,
            silence_frames=NEVER,
            longest_frames=NEVER,
        )
        self._search = Search(Bias(self._alphabet, phrases=self._walker), options)

    def fork(self) -> "PhraseSearch":
        twin = copy.copy(self)
        twin._search = self._search.fork()
        return twin

    def push(self, probabilities: np.ndarray) -> None:
        self._search.push(probabilities)

    def push_text(self, words: Sequence[str]) -> None:
        """This finds the sentences that are spelled most like the text."""
        self.push(as_if_heard(words, self._alphabet))

    def best(self, count: int) -> list[tuple[str, ...]]:
        if self._walker.ran_out_of_memory:
            _log.warning("the phrase list has too many ways to begin alike, so some were not tried; simplify it")
        found = self._search.best(count, ending=True)
        return [tuple(self._alphabet.text(each.tokens["label"].tolist()).split()) for each in found]


def propose(
    spoken: tuple[str, ...], free: Sequence[Word], letters: Letters, settings: SearchSettings
) -> Proposal | None:
    """None unless the words are listed, and there is room for them. Wildcards are written as in the `free` words."""
    assert settings.vocabulary.phrases
    if not spoken:
        return None
    sentences = parse(settings.vocabulary.phrases, spoken, written_like(spoken, free))
    placed = letters.place(spoken) if sentences else None
    return Proposal(spoken, sentences, placed) if placed else None


def written_like(spoken: Sequence[str], model: Sequence[Word]) -> list[str]:
    """Each word as the model has it written, where the two agree on all that a written word stands for."""
    forms = list(spoken)
    matcher = difflib.SequenceMatcher(a=spoken, b=[word.word for word in model], autojunk=False)
    for start, model_start, size in matcher.get_matching_blocks():
        edges = [at for at in range(size + 1) if model_start + at == len(model) or model[model_start + at].written]
        for at in range(min(edges, default=0), max(edges, default=0)):
            forms[start + at] = model[model_start + at].written
    return forms
