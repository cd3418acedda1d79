"""Whether the name of a mark is meant as a noun, as in "the trial period ends"."""

from collections.abc import Sequence

from edgestt.lm.trie import Trie
from edgestt.text.spoken_marks import CLOSING, SpokenMark, SpokenMarks

_CONTEXT_WORDS = 2
_MARK_LOG10 = -1.5  # The chance that a given mark is spoken, where the language model has a sentence end.
_END = "</s>"


def is_noun(
    mark: SpokenMark, before: Sequence[str], after: Sequence[str], marks: SpokenMarks, language_model: Trie | None
) -> bool:
    """`before` are the words since the last mark, and `after` the rest of the utterance."""
    if not before:
        return False
    if before[-1] in marks.determiners or (after and len(mark.words) == 1 and after[0] in marks.complements):
        return True
    following = marks.at_start_of(after)
    if following and _is_punctuation(mark) and _is_punctuation(following):
        return True  # Two of those never stand together.
    if not language_model or following or mark.kind != CLOSING:
        return False
    before, after = before[-_CONTEXT_WORDS:], after[:_CONTEXT_WORDS]

    def log10(words: Sequence[str]) -> float:
        return sum(language_model.scores(words))

    as_noun = log10([*before, *mark.words, *(after or [_END])])
    return as_noun > log10([*before, _END]) + log10(after) + _MARK_LOG10


def _is_punctuation(mark: SpokenMark) -> bool:
    return mark.written.strip()[:1] in tuple(",.?!:;")
