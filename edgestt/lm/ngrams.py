"""A backoff n-gram model in arrays, in the order of a KenLM trie."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from edgestt.lm.trie import word_hash

UNKNOWN, START, END = "<unk>", "<s>", "</s>"
IMPOSSIBLE = -99.0


def vocabulary(words: Iterable[str]) -> dict[str, int]:
    """Number words as the trie does: <unk> first, and the rest by their hashes."""
    ordered = sorted({*words, START, END} - {UNKNOWN}, key=lambda word: word_hash(word.encode()))
    return {word: index for index, word in enumerate([UNKNOWN, *ordered])}


def tally(indices: np.ndarray, size: int, weights: np.ndarray | None = None) -> np.ndarray:
    """np.bincount, which on a 32-bit system refuses 64-bit indices."""
    return np.bincount(indices.astype(np.intp, copy=False), weights, minlength=size)


@dataclass
class Level:
    """The n-grams of one order, with log10 weights.

    A key is the index of the n-gram without its first word, times the vocabulary's size, plus that first word.
    It needs 64 bits, which NumPy's own indices lack on a 32-bit system.
    """

    keys: np.ndarray
    probabilities: np.ndarray
    backoffs: np.ndarray


@dataclass
class NgramModel:
    words: dict[str, int]
    levels: list[Level]

    def ngrams(self, order: int) -> np.ndarray:
        """[count, order] word numbers."""
        index, columns = np.arange(len(self.levels[order - 1].keys)), []
        for level in reversed(self.levels[:order]):
            index, word = np.divmod(level.keys[index], len(self.words))
            columns.append(word.astype(np.int32))
        return np.stack(columns, axis=1)

    def find(self, ngrams: np.ndarray) -> np.ndarray:
        """Each n-gram's index in its level, or -1."""
        index = ngrams[:, -1].astype(np.int64)
        for level, words in zip(self.levels[1:], ngrams.T[-2::-1], strict=False):
            keys = index * len(self.words) + words
            index = np.searchsorted(level.keys, keys).astype(np.int64, copy=False)
            index[np.append(level.keys, -1 - len(self.words))[index] != keys] = -1
        return index

    def score(self, ngrams: np.ndarray) -> np.ndarray:
        """log10 of the probability of each last word after the others."""
        order = ngrams.shape[1]
        index = self.find(ngrams)
        scores = np.pad(self.levels[order - 1].probabilities, (0, 1))[index]
        if (missing := index < 0).any():
            scores[missing] = self.backed_off(ngrams[missing])
        return np.asarray(scores, np.float32)

    @classmethod
    def of(cls, words: dict[str, int], tables: list[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> "NgramModel":
        """Build a model from each order's n-grams, probabilities and backoffs, in any sequence.

        The trie reaches an n-gram through its suffix. Pruned models may lack that, so it is added, with the
        probability that backing off gives it.
        """
        needed = [ngrams for ngrams, _, _ in tables]
        for order in range(len(tables) - 1, 1, -1):
            needed[order - 1] = np.concatenate([needed[order - 1], needed[order][:, 1:]])
        model = cls(words, [])
        for order, (ngrams, probabilities, backoffs) in enumerate(tables, 1):
            if order == 1:
                keys = np.arange(len(words), dtype=np.int64)
            else:
                keys = np.unique(model.find(needed[order - 1][:, 1:]) * len(words) + needed[order - 1][:, 0])
            level = Level(keys, np.full(len(keys), IMPOSSIBLE, np.float32), np.zeros(len(keys), np.float32))
            model.levels.append(level)
            given = model.find(ngrams)
            level.probabilities[given], level.backoffs[given] = probabilities, backoffs
            added = tally(given, len(keys)) == 0
            if order > 1 and added.any():
                level.probabilities[added] = model.backed_off(model.ngrams(order)[added])
        return model

    def backed_off(self, ngrams: np.ndarray) -> np.ndarray:
        """What `score` would give if the model lacked these n-grams."""
        backoffs = np.pad(self.levels[ngrams.shape[1] - 2].backoffs, (0, 1))[self.find(ngrams[:, :-1])]
        return np.asarray(backoffs + self.score(ngrams[:, 1:]), np.float32)
