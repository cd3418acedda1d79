"""Timed words from CTC tokens."""

import bisect
import itertools
import math

import numpy as np

from edgestt.results import Word
from edgestt.text.alphabet import Alphabet
from edgestt.text.scripts import word_spans

Token = tuple[int, int, float]  # A label, its frame and its probability.


def timed_word(tokens: list[Token], alphabet: Alphabet, frame_seconds: float) -> Word:
    """A word lasts from its first label to its last; its confidence is their probabilities' geometric mean."""
    labels, frames, probabilities = zip(*tokens, strict=True)
    confidence = math.exp(sum(map(math.log, probabilities)) / len(probabilities))
    return Word(
        word=alphabet.text(list(labels)),
        start=round(frames[0] * frame_seconds, 3),
        end=math.floor((frames[-1] + 1) * frame_seconds * 1000 + 1e-6) / 1000,
        confidence=round(confidence, 3),
    )


def timed_words(tokens: np.ndarray, alphabet: Alphabet, frame_seconds: float) -> list[Word]:
    runs = itertools.groupby(tokens.tolist(), lambda token: token[0] == alphabet.space)
    pieces = [piece for is_space, run in runs if not is_space for piece in _by_character(list(run), alphabet)]
    words = [timed_word(piece, alphabet, frame_seconds) for piece in pieces]
    return [word for word in words if word.word]


def _by_character(run: list[Token], alphabet: Alphabet) -> list[list[Token]]:
    """In a script that has no spaces, a run of labels is many words."""
    labels = alphabet.labels
    text = b"".join(labels[label] for label, _, _ in run).decode(errors="surrogateescape")
    if text.isascii():
        return [run]
    ends = list(itertools.accumulate(len(labels[label]) for label, _, _ in run))
    word_starts = [len(text[:start].encode(errors="surrogateescape")) for start, _ in word_spans(text)[1:]]
    cuts = sorted({0, len(run), *(bisect.bisect_right(ends, start) for start in word_starts)})
    return [run[start:stop] for start, stop in itertools.pairwise(cuts)]
