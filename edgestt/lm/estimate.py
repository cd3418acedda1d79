"""Estimate an n-gram model from sentences, with interpolated modified Kneser-Ney smoothing."""

from collections.abc import Iterable

import numpy as np

from edgestt.lm.ngrams import END, IMPOSSIBLE, START, Level, NgramModel, tally

_FEW_SENTENCES_DISCOUNTS = np.array([0, 0.5, 1.0, 1.5])


def word_numbers(sentences: Iterable[str], words: dict[str, int]) -> np.ndarray:
    """All sentences in a row, each between <s> and </s>."""
    numbers = (words.get(word, 0) for sentence in sentences for word in (START, *sentence.split(), END))
    return np.fromiter(numbers, np.int64)


def _discounts(counts: np.ndarray) -> np.ndarray:
    """What each n-gram gives up, from how many were seen once, twice, three and four times."""
    seen = tally(np.minimum(counts, 5), 6)[1:5]
    table = _FEW_SENTENCES_DISCOUNTS
    if seen.all():
        times = np.arange(1, 4)
        estimated = times - (times + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:-1]
        if (estimated > 0).all():
            table = np.append(0, estimated)
    return np.asarray(table[np.minimum(counts, 3)])


def estimate(sentences: Iterable[str], words: dict[str, int], order: int) -> NgramModel:
    text, size = word_numbers(sentences, words), len(words)
    is_start = text == words[START]
    depth = np.arange(len(text)) - np.flatnonzero(is_start)[np.cumsum(is_start) - 1]

    # For each order: its keys, how often each was seen, and the index of each one's history.
    keys, counts = [np.arange(size, dtype=np.int64)], [tally(text[~is_start], size)]
    histories, ending_here = [np.zeros(size, np.int64)], text
    for length in range(1, order):
        places = np.flatnonzero(depth >= length)
        found = ending_here[places] * size + text[places - length]
        distinct, first, index, seen = np.unique(found, return_index=True, return_inverse=True, return_counts=True)
        # A shorter n-gram counts the different words before it, unless a sentence's start leaves it none.
        before = tally(distinct // size, len(keys[-1]))
        counts[-1] = np.where(before > 0, before, counts[-1])
        keys.append(distinct)
        counts.append(seen)
        histories.append(ending_here[places[first] - 1])
        ending_here = np.zeros_like(text)
        ending_here[places] = index

    levels: list[Level] = []
    lower = np.array([1 / (size - 1)])
    for level_keys, level_counts, history in zip(keys, counts, histories, strict=True):
        discounts = _discounts(level_counts)
        totals = tally(history, len(lower), level_counts)
        spare = np.where(totals > 0, tally(history, len(lower), discounts) / np.maximum(totals, 1), 1)
        if levels:
            levels[-1].backoffs = np.log10(spare).astype(np.float32)
        lower = (level_counts - discounts) / totals[history] + spare[history] * lower[level_keys // size]
        levels.append(Level(level_keys, np.log10(lower).astype(np.float32), np.zeros(len(lower), np.float32)))
    levels[0].probabilities[words[START]] = IMPOSSIBLE
    return NgramModel(words, levels)
