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
PLAIN_TRIE = 2  # The model type is this, plus either or both of the next two.
QUANTISED = 1
CHILD_STEPS = 2
TRIE_VERSION, QUANTISER_VERSION = 1, 2
UNIGRAM = np.dtype([("probability", "<f4"), ("backoff", "<f4"), ("child", "<u8")])
PLAIN_PROBABILITY_BITS, PLAIN_BACKOFF_BITS = 31, 32
_MOST_QUANTISED_BITS = 25
_FLOAT_BYTES = 4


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
        ("records", c_void_p),
        ("probabilities", c_void_p),
        ("backoffs", c_void_p),
        ("child_steps", c_void_p),
        ("count", c_uint64),
        ("step_count", c_uint64),
        ("probability_bits", c_uint32),
        ("backoff_bits", c_uint32),
        ("child_bits", c_uint32),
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
        ("hash_count", c_uint32),
        ("word_bits", c_uint32),
        ("order", c_uint32),
        ("levels", _Level * (HIGHEST_ORDER - 1)),
    ]

    def __init__(self, cursor: Cursor) -> None:
        super().__init__()
        self._kept_alive = cursor.data
        features, counts = _read_header(cursor)
        self.order = len(counts)
        words = counts[0]
        (hash_count,) = cursor.unpack("<Q")
        if not hash_count <= words < 1 << 31 or max(counts) > 8 * len(cursor.data):
            raise ModelError("it is cut short or its counts are damaged; download or build it again")
        self.hash_count = hash_count
        self.hashes = cursor.take(8 * words).ctypes.data
        self.word_bits = words.bit_length()

        levels = self.levels[: self.order - 1]
        _read_weights(cursor, levels, quantised=bool(features & QUANTISED))
        self.unigrams = cursor.take((words + 2) * UNIGRAM.itemsize).ctypes.data
        for order, level in enumerate(levels, 2):
            level.count = counts[order - 1]
            if order < self.order:
                children = counts[order]
                level.child_bits = children.bit_length()
                if features & CHILD_STEPS:
                    _read_child_steps(cursor, level, children)
            record_bits = self.word_bits + level.probability_bits + level.backoff_bits + level.child_bits
            level.records = cursor.take(records_bytes(level.count, record_bits)).ctypes.data

    def index(self, word: bytes) -> int:
        """0 for a word that the model lacks."""
        look_up = core.function("word_index", c_uint32, c_void_p, c_char_p, c_uint32)
        return int(look_up(ctypes.addressof(self), word, len(word)))

    def scores(self, words: Sequence[str]) -> list[float]:
        """log10 of each word's probability after those before it, from the start of a sentence."""
        score = core.function("ngram_score", c_float, c_void_p, c_void_p, c_uint32)
        history = _History()
        indices = [self.index(word.encode()) for word in ("<s>", *words)]
        return [score(ctypes.addressof(self), ctypes.addressof(history), index) for index in indices][1:]


def _read_header(cursor: Cursor) -> tuple[int, tuple[int, ...]]:
    """Which of QUANTISED and CHILD_STEPS the trie uses, and the count of each order's n-grams."""
    if cursor.take(len(SANITY)).tobytes() != SANITY:
        raise ModelError("its KenLM header is damaged, or not of format version 5; build it again")
    order, _, model_type, _, version = cursor.unpack(PARAMETERS.format)
    features = model_type - PLAIN_TRIE
    if not 0 <= features <= QUANTISED + CHILD_STEPS or version != TRIE_VERSION:
        raise ModelError("its language model is not a KenLM trie; give its ARPA file, or use `build_binary trie`")
    if not 2 <= order <= HIGHEST_ORDER:
        raise ModelError(f"its order is {order}; 2 to {HIGHEST_ORDER} are supported")
    counts = cursor.unpack(f"<{order}Q")
    cursor.align(8)
    return features, counts


def _read_weights(cursor: Cursor, levels: Sequence[_Level], quantised: bool) -> None:
    probability_bits, backoff_bits = PLAIN_PROBABILITY_BITS, PLAIN_BACKOFF_BITS
    if quantised:
        version, probability_bits, backoff_bits = cursor.unpack("<3B5x")
        widths_fit = all(0 < bits <= _MOST_QUANTISED_BITS for bits in (probability_bits, backoff_bits))
        if version != QUANTISER_VERSION or not widths_fit:
            raise ModelError("its quantiser is damaged; download or build it again")
    for level in levels:
        has_backoffs = level is not levels[-1]
        level.probability_bits = probability_bits
        level.backoff_bits = backoff_bits if has_backoffs else 0
        if quantised:
            level.probabilities = cursor.take(_FLOAT_BYTES << probability_bits).ctypes.data
        if quantised and has_backoffs:
            level.backoffs = cursor.take(_FLOAT_BYTES << backoff_bits).ctypes.data


def _read_child_steps(cursor: Cursor, level: _Level, children: int) -> None:
    """The file does not say how many high bits it moved to a table: it is the number that saves the most."""

    def added_bits(moved: int) -> int:
        table_bits = 64 * (children >> (level.child_bits - moved))
        return int(table_bits - (level.count + 1) * moved)

    start = cursor.position
    _, most_moved = cursor.unpack("<2B")
    level.child_bits -= min(range(min(level.child_bits, most_moved) + 1), key=added_bits)
    level.step_count = (children >> level.child_bits) + 1

    # The part holds eight bytes of header, the steps, and seven spare bytes with which to align them.
    cursor.position = start
    part = cursor.take(8 + 8 * level.step_count + 7)
    misalignment = -start % 8
    level.child_steps = part[misalignment + 8 :].ctypes.data
