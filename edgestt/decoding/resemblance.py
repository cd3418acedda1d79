"""Find the hot words that resemble some words of a text, among thousands."""

import difflib
from collections.abc import Sequence

import numpy as np

from edgestt.decoding.hotwords import HotWord
from edgestt.text.scripts import split_words

_LEAST_SIMILARITY = 0.6
_SHORTLIST = 24
_INDEXED_BYTES = 48


def similarity(one: str, other: str) -> float:
    """From 0 to 1: the share of their letters that the two have in common, in order."""
    return difflib.SequenceMatcher(a=one.replace(" ", ""), b=other.replace(" ", ""), autojunk=False).ratio()


def _trigrams(text: str) -> np.ndarray:
    codes = np.frombuffer(f" {text} ".encode(), np.uint8).astype(np.int32)
    return np.asarray(codes[:-2] << 16 | codes[1:-1] << 8 | codes[2:])


class HotWordIndex:
    """Shared trigrams make a shortlist, which is then compared letter by letter."""

    def __init__(self, hot_words: Sequence[HotWord]) -> None:
        self._hot_words = hot_words
        trigrams = [_trigrams(each.readings[0])[:_INDEXED_BYTES] for each in hot_words]
        self._counts = np.array([len(each) for each in trigrams], int)
        self._trigrams = np.concatenate(trigrams or [np.empty(0, np.int32)])

    def resembling(self, spoken: str) -> list[HotWord]:
        """Those that are like some of the words, but not the same."""
        return [each for each in self._shortlist(spoken) if _resembles(each, spoken)]

    def _shortlist(self, spoken: str) -> Sequence[HotWord]:
        if len(self._hot_words) <= _SHORTLIST:
            return self._hot_words
        is_shared = np.isin(self._trigrams, _trigrams(spoken))
        shares = np.add.reduceat(is_shared, self._counts.cumsum() - self._counts, dtype=int) / (self._counts + 2)
        return [self._hot_words[at] for at in np.argsort(-shares, kind="stable")[:_SHORTLIST]]


def _resembles(hot_word: HotWord, spoken: str) -> bool:
    others = f" {' '.join(split_words(spoken))} "
    for reading in hot_word.readings:
        others = others.replace(f" {' '.join(split_words(reading))} ", " ")
    words, own = others.split(), split_words(hot_word.readings[0])
    matcher = difflib.SequenceMatcher(b="".join(own), autojunk=False)
    for length in range(max(1, len(own) - 1), len(own) + 3):
        for start in range(len(words) - length + 1):
            matcher.set_seq1("".join(words[start : start + length]))
            if all(
                ratio() >= _LEAST_SIMILARITY for ratio in (matcher.real_quick_ratio, matcher.quick_ratio, matcher.ratio)
            ):
                return True
    return False
