"""Join the texts on either side of a cut, each of which was decoded alone."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

from edgestt.results import Word
from edgestt.text.punctuation import capitalised, ends_sentence

_SAME_WORD_SECONDS = 0.35
_COMMON_WORD_LIST = """
    a about after all also an and any are as at be because been before but by can could did do for from get go had
    has have he her here him his how if in into is it its just like more most my no not now of on one only or other
    our out over she should so some than that the their them then there these they this those to up very was we
    were what when where which while who why with would you your
"""
_COMMON_WORDS = frozenset(_COMMON_WORD_LIST.split())  # None is a name.


def stitched(before_cut: Sequence[Word], foreseen: Sequence[Word], words: list[Word]) -> list[Word]:
    """A chunk's words, made to follow on from the last chunk's. That one had `foreseen` a few past its cut."""
    if not (before_cut and foreseen and words):
        return words
    last, next_foreseen = before_cut[-1], foreseen[0]
    is_doubled = words[0].word == last.word != next_foreseen.word and words[0].start - last.end < _SAME_WORD_SECONDS
    is_lost = next_foreseen.word != words[0].word and [word.word for word in foreseen[1:2]] == [words[0].word]
    if is_doubled and len(words) > 1 and words[1].written:
        words = words[1:]
    elif is_lost and foreseen[1].written and next_foreseen.end <= words[0].start:
        words = [next_foreseen, _in_case_of(foreseen[1], words[0]), *words[1:]]

    if not next_foreseen.written and words[0].written:  # The cut fell inside a figure, which is written already.
        return _without_rest_of_figure(foreseen, words)
    if next_foreseen.word == words[0].word:
        return [_in_case_of(next_foreseen, words[0]), *words[1:]]
    return [_following(last.written, words[0]), *words[1:]]


def _without_rest_of_figure(foreseen: Sequence[Word], words: list[Word]) -> list[Word]:
    rest = list(itertools.takewhile(lambda word: not word.written, foreseen))
    return [*rest, *(word for word in words if word.start >= rest[-1].end)]


def _in_case_of(model: Word, word: Word) -> Word:
    if model.written[:1].lower() != word.written[:1].lower():
        return word
    return replace(word, written=model.written[:1] + word.written[1:])


def _following(previous: str, word: Word) -> Word:
    if ends_sentence(previous):
        return replace(word, written=capitalised(word.written))
    if word.word in _COMMON_WORDS:
        return replace(word, written=word.written.lower())
    return word
