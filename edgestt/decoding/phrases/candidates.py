"""Candidates: the listed sentences that an utterance may have been."""

import difflib
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from edgestt.decoding.ctc.alignment import Alignment, CtcLogProbs
from edgestt.decoding.ctc.search import NEVER, Bias, Options, Search
from edgestt.lm.grammar import Grammar
from edgestt.lm.walker import Sentence, Walker, parse
from edgestt.results import Alternative, Segment, Word
from edgestt.text.alphabet import Alphabet
from edgestt.text.spoken import Speller, written_words

MOST_CANDIDATES = 12
# The right sentence may need labels of very low probability, so this search looks much further than the free one.
_LABEL_FLOOR = 1e-7
_SCORE_RANGE = 45.0
_LEAST_BEAM_WIDTH = 128

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Candidate:
    """One listed sentence or several, aligned to the CTC scores."""

    spoken: tuple[str, ...]
    sentences: list[Sentence]
    alignment: Alignment

    @property
    def free_texts(self) -> list[str]:
        return [text for sentence in self.sentences for text in sentence.free_texts]

    @property
    def has_free_text(self) -> bool:
        return bool(self.free_texts)

    @property
    def listed_words(self) -> list[str]:
        """Those that no wildcard took."""
        free_places = {place for sentence in self.sentences for place in sentence.free_places}
        return [word for place, word in enumerate(self.spoken) if place not in free_places]

    @property
    def letters(self) -> str:
        return "".join(self.spoken)

    def acts_like(self, other: "Candidate") -> bool:
        """A plain phrase list states no meanings. There, only an optional word or a word's ending may differ."""
        if self.has_free_text and self.listed_words == other.listed_words and self.letters == other.letters:
            return True  # A wildcard's "somebody" and "some body" cannot be told apart.
        meanings, other_meanings = ([each.meanings for each in one.sentences] for one in (self, other))
        if all(meanings) and all(other_meanings):
            return meanings == other_meanings
        if [each.slots for each in self.sentences] != [each.slots for each in other.sentences]:
            return False
        return all(_is_same_word(own, theirs) for own, theirs in differences(self.spoken, other.spoken))

    def segments(self, speller: Speller) -> list[Segment]:
        words = self.alignment.words()
        segments = []
        for sentence in self.sentences:
            own, words = words[: sentence.word_count], words[sentence.word_count :]
            alternative = Alternative(_spelled_as(sentence.written, own, speller), score=self.alignment.log_prob)
            segments.append(Segment((alternative,), matched=True, slots=sentence.slots))
        return segments


def differences(words: Sequence[str], others: Sequence[str]) -> list[tuple[Sequence[str], Sequence[str]]]:
    changes = difflib.SequenceMatcher(a=words, b=others, autojunk=False).get_opcodes()
    return [(words[a:b], others[c:d]) for kind, a, b, c, d in changes if kind != "equal"]


def _is_same_word(words: Sequence[str], others: Sequence[str]) -> bool:
    shorter, longer = sorted(("".join(words), "".join(others)), key=len)
    return not shorter or (longer.startswith(shorter) and len(longer) - len(shorter) <= 1)


def _spelled_as(text: str, words: list[Word], speller: Speller) -> tuple[Word, ...]:
    """Share a written text out among its spoken words."""
    spoken, forms, at = [word.word for word in words], [""] * len(words), 0
    for written in written_words(text):
        place = min(at, len(words) - 1)
        forms[place] = f"{forms[place]} {written}".strip()
        readings = [reading.split() for reading in speller.readings(written, loose=True)]
        at += max((len(each) for each in readings if each == spoken[at : at + len(each)]), default=len(readings[0]))
    return tuple(replace(word, written=form) for word, form in zip(words, forms, strict=True))


@dataclass
class PhraseSearch:
    """A CTC beam search that a grammar constrains."""

    alphabet: Alphabet
    walker: Walker
    search: Search

    @classmethod
    def start(cls, grammar: Grammar, beam_width: int) -> "PhraseSearch":
        """It finds no sentence with a wildcard."""
        walker = Walker(grammar, repeats=grammar.repeats)
        options = Options(
            beam_width=max(beam_width, _LEAST_BEAM_WIDTH),
            label_floor=_LABEL_FLOOR,
            score_range=_SCORE_RANGE,
            open_frames=NEVER,
            silence_frames=NEVER,
            longest_frames=NEVER,
        )
        return cls(grammar.alphabet, walker, Search(Bias(grammar.alphabet, phrases=walker), options))

    def fork(self) -> "PhraseSearch":
        return replace(self, search=self.search.fork())

    def push(self, probabilities: np.ndarray) -> None:
        self.search.push(probabilities)

    def best(self, count: int) -> list[tuple[str, ...]]:
        if self.walker.ran_out_of_memory:
            _log.warning("the phrase list has too many ways to begin alike, so some were not tried; simplify it")
        found = self.search.best(count, ending=True)
        return [tuple(self.alphabet.text(each.tokens["label"].tolist()).split()) for each in found]


def candidate_of(
    spoken: tuple[str, ...], free: Sequence[Word], log_probs: CtcLogProbs, grammar: Grammar
) -> Candidate | None:
    """None unless the words are listed, and fit into the frames. Wildcards are written as in the `free` words."""
    sentences = parse(grammar, spoken, written_like(spoken, own_forms=spoken, model=free)) if spoken else []
    alignment = log_probs.align(spoken) if sentences else None
    return Candidate(spoken, sentences, alignment) if alignment else None


def candidates_of(
    texts: Sequence[tuple[str, ...]], free: Sequence[Word], log_probs: CtcLogProbs, grammar: Grammar
) -> Iterator[Candidate]:
    """One for each different text that makes one."""
    return filter(None, (candidate_of(text, free, log_probs, grammar) for text in dict.fromkeys(texts)))


def spoken_words(words: Sequence[Word]) -> tuple[str, ...]:
    return tuple(word.word for word in words)


def written_like(spoken: Sequence[str], own_forms: Sequence[str], model: Sequence[Word]) -> list[str]:
    """Each word as the model has it written, where the two agree on all that a written word stands for."""
    forms, model_forms = list(own_forms), [word.written for word in model]
    matcher = difflib.SequenceMatcher(a=spoken, b=spoken_words(model), autojunk=False)
    for start, model_start, size in matcher.get_matching_blocks():
        own_edges = [at for at in range(size + 1) if _is_edge(own_forms, start + at)]
        edges = [at for at in own_edges if _is_edge(model_forms, model_start + at)]
        for at in range(min(edges, default=0), max(edges, default=0)):
            forms[start + at] = model_forms[model_start + at]
    return forms


def _is_edge(forms: Sequence[str], place: int) -> bool:
    """A written word stands at the first of its spoken words, and the others' forms are empty."""
    return place == len(forms) or bool(forms[place])
