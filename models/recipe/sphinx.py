"""Read the trigram that comes with PocketSphinx. Its own ARPA export stops part-way, on a wrong count."""

import math
import struct
from pathlib import Path

import numpy as np

from edgestt.lm.ngrams import NgramModel
from edgestt.lm.trie import Cursor, records_bytes

_MAGIC = b"Trie Language Model\x03"
_WEIGHT_BITS = 16
_UNIGRAM = np.dtype([("probability", "<f4"), ("backoff", "<f4"), ("child", "<u4")])
_TO_LOG10 = math.log10(1.0001)

Table = tuple[np.ndarray, np.ndarray, np.ndarray]


def _fields(cursor: Cursor, count: int, widths: list[int]) -> list[np.ndarray]:
    data = cursor.take(records_bytes(count, sum(widths)))
    at_each_byte = np.ndarray((len(data) - 7,), "<i8", data, strides=(1,))
    starts = np.arange(count + 1) * sum(widths) + np.cumsum([0, *widths[:-1]])[:, None]
    return [at_each_byte[bit >> 3] >> (bit & 7) & (1 << width) - 1 for bit, width in zip(starts, widths, strict=True)]


def read_sphinx(path: Path) -> tuple[list[str], list[Table]]:
    """Its words, and each order's n-grams, probabilities and backoffs. Like KenLM's, the trie runs backwards."""
    cursor = Cursor(np.fromfile(path, np.uint8))
    if cursor.take(len(_MAGIC)).tobytes() != _MAGIC:
        raise SystemExit(f"{path}: not a PocketSphinx trigram")
    size, bigram_count, trigram_count = cursor.unpack("<3I4x")
    weights = cursor.take(3 * 4 << _WEIGHT_BITS).view("<f4").reshape(3, -1) * _TO_LOG10
    unigrams = cursor.take((size + 1) * _UNIGRAM.itemsize).view(_UNIGRAM)
    widths = [size.bit_length(), _WEIGHT_BITS, _WEIGHT_BITS, trigram_count.bit_length()]
    bigram_fields = _fields(cursor, bigram_count, widths)
    trigram_fields = _fields(cursor, trigram_count, widths[:2])
    (text_bytes,) = struct.unpack("<I", cursor.take(4).tobytes())
    words = cursor.take(text_bytes).tobytes().decode().split("\0")[:size]

    last = np.repeat(np.arange(size), np.diff(unigrams["child"]))
    before, backoffs, probabilities = (field[: len(last)] for field in bigram_fields[:3])
    bigrams = np.stack([before, last], axis=1)
    suffixes = np.repeat(bigrams, np.diff(bigram_fields[3][: len(last) + 1]), axis=0)
    first, trigram_probabilities = (field[: len(suffixes)] for field in trigram_fields)
    return words, [
        (np.arange(size)[:, None], unigrams["probability"][:size] * _TO_LOG10, unigrams["backoff"][:size] * _TO_LOG10),
        (bigrams, weights[0][probabilities], weights[1][backoffs]),
        (np.column_stack([first, suffixes]), weights[2][trigram_probabilities], np.zeros(len(first))),
    ]


def in_vocabulary(spellings: list[str], tables: list[Table], words: dict[str, int]) -> NgramModel:
    """The model without the n-grams that hold other words."""
    numbers = np.array([words.get(word, -1) for word in spellings], np.int32)
    kept = []
    for ngrams, probabilities, backoffs in tables:
        known = (numbers[ngrams] >= 0).all(axis=1)
        kept.append((numbers[ngrams][known], probabilities[known], backoffs[known]))
    return NgramModel.of(words, kept)
