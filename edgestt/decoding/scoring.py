"""Scoring a text against an utterance's audio. Each family of models does that in its own way."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from edgestt.results import Word
from edgestt.text.alignment import stretches


class WrittenWord(NamedTuple):
    """One such as "$1.50" stands for several spoken words."""

    written: str
    spoken: tuple[str, ...]


Text = tuple[WrittenWord, ...]


class TextScorer(Protocol):
    """`kind` names it in a classifier's features. `weight` is its share where several scorers' logs are added."""

    @property
    def kind(self) -> str: ...

    @property
    def weight(self) -> float: ...

    def word_log_probs(self, text: Text, floor: float = -math.inf, may_go_on: bool = False) -> np.ndarray:
        """A natural log for each word, whatever its capitals and punctuation, and one for there being no more.

        If the text `may_go_on`, that last one only asks that its last word be whole. The work may stop once the sum is
        below the `floor`.
        """

    def expecting(self, names: Sequence[str]) -> "TextScorer":
        """One to which these names are familiar."""


def log_prob(scorer: TextScorer, text: Text, floor: float = -math.inf, may_go_on: bool = False) -> float:
    return float(scorer.word_log_probs(text, floor, may_go_on).sum())


def text_of(spoken: Iterable[str], forms: Iterable[str]) -> Text:
    """As in a result's words, the first of several that are written as one has the form, and the others have none."""
    text: list[WrittenWord] = []
    for word, form in zip(spoken, forms, strict=True):
        if form or not text:
            text.append(WrittenWord(form or word, (word,)))
        else:
            text[-1] = WrittenWord(text[-1].written, (*text[-1].spoken, word))
    return tuple(text)


def text_of_words(words: Sequence[Word]) -> Text:
    return text_of((word.word for word in words), (word.written for word in words))


def spoken_words(text: Iterable[WrittenWord]) -> tuple[str, ...]:
    return tuple(word for each in text for word in each.spoken)


def letters_of(text: Iterable[WrittenWord]) -> str:
    return "".join(spoken_words(text))


def forms_of(text: Text) -> list[str]:
    """One for each spoken word."""
    return [each.written if at == 0 else "" for each in text for at in range(len(each.spoken))]


def written_like(text: Text, model: Text) -> Text:
    """The same spoken words, in the model's forms wherever the two have the same letters."""
    result: list[WrittenWord] = []
    for stretch in stretches([each.spoken for each in text], [each.spoken for each in model]):
        own, theirs = text[stretch.own], model[stretch.other]
        if spoken_words(own) == spoken_words(theirs):
            result += theirs
        elif letters_of(own) == letters_of(theirs):
            result.append(WrittenWord(" ".join(each.written for each in theirs), spoken_words(own)))
        else:
            result += own
    return tuple(result)
