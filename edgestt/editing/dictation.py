"""Dictation: the punctuation is what was spoken, and only that ends a sentence."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from edgestt.editing.nouns import MOST_WORDS_BEFORE, is_noun
from edgestt.lm.trie import Trie
from edgestt.results import Segment, Word, splits_a_figure, with_words
from edgestt.text.punctuation import capitalised, ends_sentence, has_stop
from edgestt.text.spoken_marks import CLOSING, JOINING, OPENING, SCRATCH, SpokenMark, SpokenMarks, spoken_marks

_MODELS_MARKS = ',.?!;:"\u2026\u00a0 \u00bf\u00a1'
_BRACKETS = ")\u201c\u00a0"
_MOST_MARK_WORDS = 4
_MOST_SCRATCHED = 100  # Sentences, one after another.

_log = logging.getLogger(__name__)


class Dictation:
    """For one stream. `is_lower_case` says whether a word has a capital only at a sentence's start."""

    def __init__(self, is_lower_case: Callable[[str], bool], language_model: Trie | None) -> None:
        self._is_lower_case = is_lower_case
        self._language_model = language_model
        self._starts_sentence = True
        self._opening = ""  # The marks that wait for the next word.
        self._joins = False
        self._since_mark: list[str] = []
        self._sentence_starts: list[float] = []
        self._last_handed_over: Sequence[Word] = ()

    @property
    def _sentence_start(self) -> float:
        """Of the last sentence or line, finished or not."""
        return self._sentence_starts[-1] if self._sentence_starts else math.inf

    def push(self, segment: Segment, kept: list[Segment]) -> None:
        """Add it to the segments that have not been handed over, from which it may also take words."""
        marks, spoken = spoken_marks().get(segment.language or "en"), [word.word for word in segment.words]
        if not marks:
            _log.warning("dictation knows no marks in the language %r; name yours with --language", segment.language)
            kept.append(segment)
            return
        words: list[Word] = []
        at = 0
        while at < len(spoken):
            mark = self._mark_at(at, segment.words, spoken, marks)
            if not mark:
                self._add_word(segment.words[at], words, _follows_models_stop(segment.words[:at]))
            elif mark.kind == SCRATCH:
                self._scratch(words, kept)
            else:
                self._add_mark(mark, segment.words[at : at + len(mark.words)], words)
            at += len(mark.words) if mark else 1
        if words:
            kept.append(with_words(segment, words))

    def hand_over(self, kept: list[Segment], may_wait: bool) -> list[Segment]:
        """Take them out. If they `may_wait`, the last sentence stays, since it may yet be scratched."""
        taken = [segment for segment in kept if not may_wait or segment.end <= self._sentence_start]
        del kept[: len(taken)]
        self._last_handed_over = taken[-1].words if taken else self._last_handed_over
        del self._sentence_starts[:-_MOST_SCRATCHED]
        return taken

    def _mark_at(self, at: int, words: Sequence[Word], spoken: list[str], marks: SpokenMarks) -> SpokenMark | None:
        if not (mark := marks.at_start_of(spoken[at : at + _MOST_MARK_WORDS])):
            return None
        stop = at + len(mark.words)
        after = spoken[stop : stop + _MOST_MARK_WORDS]
        if splits_a_figure(words, at, stop) or is_noun(mark, self._since_mark, after, marks, self._language_model):
            return None
        return mark

    def _add_word(self, word: Word, words: list[Word], may_be_first: bool) -> None:
        may_be_first |= not self._since_mark
        self._since_mark = [*self._since_mark, word.word][-MOST_WORDS_BEFORE:]
        if not word.written:
            words.append(word)
            return
        written = self._plain(word.written, may_be_first)
        if self._starts_sentence:
            written = capitalised(written)
            self._sentence_starts.append(word.start)
        if self._joins and _append(words, written):
            written = ""
        words.append(replace(word, written=self._opening + written))
        self._starts_sentence, self._opening, self._joins = False, "", False

    def _plain(self, written: str, may_be_first: bool) -> str:
        """Without the model's own punctuation, and the capital of a word that `may_be_first` in its sentence."""
        plain = written.strip(_MODELS_MARKS) or written
        if written.rstrip(",").endswith(".") and not ends_sentence(written.rstrip(",")):
            return written.rstrip(",")  # An abbreviation.
        if plain.partition("'")[0] == "i" and self._language_model:
            return capitalised(plain)
        is_plainly_capitalised = may_be_first and plain[1:] == plain[1:].lower()
        return plain.lower() if is_plainly_capitalised and self._is_lower_case(plain) else plain

    def _add_mark(self, mark: SpokenMark, own: Sequence[Word], words: list[Word]) -> None:
        if mark.kind == OPENING:
            self._opening += mark.written
        elif not _append(words, mark.written):
            words.append(replace(own[0], word="", end=own[-1].end, written=mark.written))
        self._since_mark, self._joins = [], mark.kind == JOINING
        if mark.kind == CLOSING:
            self._starts_sentence |= _ends_sentence_or_line(mark.written)

    def _scratch(self, words: list[Word], kept: list[Segment]) -> None:
        """The last sentence or line goes, as far as it has not been handed over."""
        start = self._sentence_start
        words[:] = [word for word in words if word.start < start]
        while kept and kept[-1].end > start:
            last = kept.pop()
            if earlier := [word for word in last.words if word.start < start]:
                kept.append(with_words(last, earlier))
                break
        self._since_mark, self._opening, self._joins = [], "", False
        if self._last_handed_over and self._last_handed_over[-1].start >= start:
            _log.warning("what has been written out is not taken back; say 'scratch that' before you pause")
        left = [*self._last_handed_over, *(word for segment in kept[-1:] for word in segment.words), *words]
        last_written = next((word.written for word in reversed(left) if word.written), "\n")
        self._starts_sentence = _ends_sentence_or_line(last_written)
        del self._sentence_starts[-1:]


def _follows_models_stop(before: Sequence[Word]) -> bool:
    return ends_sentence(next((word.written for word in reversed(before) if word.written), "."))


def _ends_sentence_or_line(written: str) -> bool:
    return written.endswith("\n") or has_stop(written.rstrip(_BRACKETS))


def _append(words: list[Word], text: str) -> bool:
    """To the last written word, if there is one. An abbreviation's full stop also ends a sentence."""
    for at in reversed(range(len(words))):
        if written := words[at].written:
            words[at] = replace(words[at], written=(written.removesuffix(".") if text[:1] == "." else written) + text)
            return True
    return False
