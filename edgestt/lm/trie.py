"""The layout of a KenLM trie, which docs/formats.md describes. Its look-ups are in core/ngram.c."""

import ctypes
import struct
from collections.abc import Sequence
from ctypes import c_char_p, c_float, c_uint32, c_uint64, c_void_p
from typing import Any

import numpy as np

from edgestt import core
from edgestt.errors import ModelError

HIGHEST_ORDER = 6
MAGIC = b"mmap lm http://kheafield.com/code format version 5\n"
SANITY = struct.pack("<56s3f3IQ", MAGIC, 0, 1, -0.5, 1, 0xFFFF_FFFF, 0, 1)
PARAMETERS = struct.Struct("<B3xfI?3xI")  # Order, unused, model type, whether words follow, trie version.
PLAIN_TRIE, QUANTISED, CHILD_STEPS = 2, 1, 2  # The model type is the first, plus either or both of the others.
TRIE_VERSION, QUANTISER_VERSION = 1, 2
UNIGRAM = np.dtype([("probability", "<f4"), ("backoff", "<f4"), ("child", "<u8")])
PLAIN_PROBABILITY_BITS, PLAIN_BACKOFF_BITS = 31, 32
_MOST_QUANTISED_BITS = 25


def word_hash(word: bytes) -> int:
    return int(core.function("word_hash", c_uint64, c_char_p, c_uint32)(word, len(word)))


def records_bytes(count: int, record_bits: int) -> int:
    """One more record ends the last one's children, and eight spare bytes allow wide loads."""
    return ((count + 1) * record_bits + 7) // 8 + 8


class Cursor:
    """Hands out a file's parts in order, each checked to lie inside it."""

    def __init__(self, data: np.ndarray) -> None:
        self.data = data
        self.position = 0

    def take(self, size: int) -> np.ndarray:
        if not 0 <= size <= len(self.data) - self.position:
            raise ModelError("it is cut short or damaged; download or build it again")
        self.position += size
        return self.data[self.position - size : self.position]

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.take(struct.calcsize(layout)).tobytes())

    def align(self, size: int) -> None:
        self.take(-self.position % size)


class _Level(ctypes.Structure):
    _fields_ = [
        *((name, c_void_p) for name in ("records", "probabilities", "backoffs", "child_steps")),
        *((name, c_uint64) for name in ("count", "step_count")),
        *((name, c_uint32) for name in ("probability_bits", "backoff_bits", "child_bits")),
    ]


class _History(ctypes.Structure):
    _fields_ = [
        ("words", c_uint32 * (HIGHEST_ORDER - 1)),
        ("backoffs", c_float * (HIGHEST_ORDER - 1)),
        ("length", c_uint32),
    ]


class Trie(ctypes.Structure):
    """Pointers into the cursor's file."""

    _fields_ = [
        ("hashes", c_void_p),
        ("unigrams", c_void_p),
        *((name, c_uint32) for name in ("hash_count", "word_bits", "order")),
        ("levels", _Level * (HIGHEST_ORDER - 1)),
    ]

    def __init__(self, cursor: Cursor) -> None:
        super().__init__()
        self._kept_alive = cursor.data
        if cursor.take(len(SANITY)).tobytes() != SANITY:
            raise ModelError("its KenLM header is damaged, or not of format version 5; build it again")
        self.order, _, kind, _, version = cursor.unpack(PARAMETERS.format)
        if kind not in range(PLAIN_TRIE, PLAIN_TRIE + 4) or version != TRIE_VERSION:
            raise ModelError("its language model is not a KenLM trie; give its ARPA file, or use `build_binary trie`")
        if not 2 <= self.order <= HIGHEST_ORDER:
            raise ModelError(f"its order is {self.order}; 2 to {HIGHEST_ORDER} are supported")
        counts = cursor.unpack(f"<{self.order}Q")
        cursor.align(8)
        (hash_count,) = cursor.unpack("<Q")
        if not hash_count <= counts[0] < 1 << 31 or max(counts) > 8 * len(cursor.data):
            raise ModelError("it is cut short or its counts are damaged; download or build it again")
        self.hashes, self.hash_count = cursor.take(8 * counts[0]).ctypes.data, hash_count
        self.word_bits = counts[0].bit_length()

        levels = self.levels[: self.order - 1]
        _read_weights(cursor, levels, quantised=bool(kind - PLAIN_TRIE & QUANTISED))
        self.unigrams = cursor.take((counts[0] + 2) * UNIGRAM.itemsize).ctypes.data
        for level, count, children in zip(levels, counts[1:], [*counts[2:], None], strict=True):
            level.count, level.child_bits = count, (children or 0).bit_length()
            if children is not None and kind - PLAIN_TRIE & CHILD_STEPS:
                _read_child_steps(cursor, level, children)
            bits = self.word_bits + level.probability_bits + level.backoff_bits + level.child_bits
            level.records = cursor.take(records_bytes(count, bits)).ctypes.data

    def index(self, word: bytes) -> int:
        """0 for a word that the model lacks."""
        look_up = core.function("word_index", c_uint32, c_void_p, c_char_p, c_uint32)
        return int(look_up(ctypes.addressof(self), word, len(word)))

    def scores(self, words: Sequence[str]) -> list[float]:
        """log10 of each word's probability after those before it, from the start of a sentence."""
        score, history = core.function("ngram_score", c_float, c_void_p, c_void_p, c_uint32), _History()
        indices = [self.index(word.encode()) for word in ("<s>", *words)]
        return [score(ctypes.addressof(self), ctypes.addressof(history), index) for index in indices][1:]


def _read_weights(cursor: Cursor, levels: Sequence[_Level], quantised: bool) -> None:
    bits = [PLAIN_PROBABILITY_BITS, PLAIN_BACKOFF_BITS]
    if quantised:
        version, *bits = cursor.unpack("<3B5x")
        if version != QUANTISER_VERSION or not all(0 < each <= _MOST_QUANTISED_BITS for each in bits):
            raise ModelError("its quantiser is damaged; download or build it again")
    for number, level in enumerate(levels, 1):
        level.probability_bits, level.backoff_bits = bits[0], bits[1] if number < len(levels) else 0
        if quantised:
            level.probabilities = cursor.take(4 << level.probability_bits).ctypes.data
            level.backoffs = cursor.take(4 << level.backoff_bits).ctypes.data if level.backoff_bits else None


def _read_child_steps(cursor: Cursor, level: _Level, children: int) -> None:
    """The file does not say how many high bits it moved to a table: it is the number that saves the most."""
    start = cursor.position
    _, most_moved = cursor.unpack("<2B")
    options = range(min(level.child_bits, most_moved) + 1)
    moved = min(options, key=lambda bits: 64 * (children >> level.child_bits - bits) - (level.count + 1) * bits)
    level.child_bits -= moved
    level.step_count = (children >> level.child_bits) + 1
    cursor.position = start
    level.child_steps = cursor.take(8 * (level.step_count + 1) + 7)[-start % 8 + 8 :].ctypes.data
