"""Whether the name of a mark is meant as a noun, as in "the trial period ends"."""

import math
from collections.abc import Sequence

from edgestt.families.classifiers import default_classifiers
from edgestt.lm.trie import Trie
from edgestt.text.spoken_marks import CLOSING, SpokenMark, SpokenMarks

CLASSIFIER = "noun: language model"
MOST_WORDS_BEFORE = 6
_CONTEXT_WORDS = 2
_END = "</s>"


def is_noun(
    mark: SpokenMark, before: Sequence[str], after: Sequence[str], marks: SpokenMarks, language_model: Trie | None
) -> bool:
    """`before` are the words since the last mark, and `after` those that follow in the utterance."""
    if not before:
        return False
    if before[-1] in marks.determiners or (after and len(mark.words) == 1 and after[0] in marks.complements):
        return True
    following = marks.at_start_of(after)
    if following and _is_punctuation(mark) and _is_punctuation(following):
        return True  # Two of those never stand together.
    if not language_model or following or not after or mark.kind != CLOSING:
        return False
    return (
        default_classifiers()[CLASSIFIER].probability(noun_features(mark, before, after, marks, language_model)) > 0.5
    )


def noun_features(
    mark: SpokenMark, before: Sequence[str], after: Sequence[str], marks: SpokenMarks, language_model: Trie
) -> dict[str, float]:
    def log10(words: Sequence[str], context: Sequence[str]) -> float:
        return sum(language_model.scores([*context, *words])[len(context) :])

    left, right = before[-_CONTEXT_WORDS:], after[:_CONTEXT_WORDS]
    unknown = ["<unk>"]  # After it, a word has its own probability.
    right_alone = log10(right, unknown)
    return {
        "name fits": log10(mark.words, left) - log10(mark.words, unknown),
        "end fits": log10([_END], left),
        "next fit the name": log10(right, mark.words) - right_alone,
        "next fit a start": log10(right, []) - right_alone,
        "next fits the last": log10(right[:1], left) - log10(right[:1], unknown),
        "determiner near": float(any(word in marks.determiners for word in before[-2:-1])),
        "is only a determiner's phrase": float(len(before) <= 3 and before[0] in marks.determiners),
        "words before": math.log(min(len(before), MOST_WORDS_BEFORE)),
        "is a comma": float(mark.written == ","),
    }


def _is_punctuation(mark: SpokenMark) -> bool:
    return mark.written.strip()[:1] in tuple(",.?!:;")
