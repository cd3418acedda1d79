"""Write an n-gram model as a scorer, in the format of docs/formats.md."""

import itertools
import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from edgestt.errors import ModelError
from edgestt.lm import scorer, trie
from edgestt.lm.automaton import Automaton, State
from edgestt.lm.ngrams import END, START, UNKNOWN, Level, NgramModel
from edgestt.text.alphabet import Alphabet

_QUANTISED_BITS = 8
_ROWS_AT_ONCE = 1 << 16  # A multiple of 8, so that each batch of records ends on a byte.
_LONGEST_WORD_BYTES = 90
_FST_PROPERTIES = 0x5055_0001  # Expanded; an acceptor; deterministic and sorted on both sides.


@dataclass(frozen=True)
class Weights:
    """A word scores alpha times its log-probability, plus beta. An unknown word pays for each letter too."""

    alpha: float = 0.8
    beta: float = 2.0
    unknown_letter: float = 2.0

    def __post_init__(self) -> None:
        scorer.check_weights(self.alpha, self.beta)


def serialise(model: NgramModel, alphabet: Alphabet, weights: Weights, quantised: bool = False) -> bytes:
    vocabulary = _vocabulary(model, alphabet)
    data = bytearray().join(trie_parts(model, quantised))
    data += scorer.PACKAGE_MARK + struct.pack(scorer.WEIGHTS, False, weights.alpha, weights.beta) + scorer.FST_MARK
    sizes = (vocabulary.start, vocabulary.state_count, vocabulary.arc_count)
    data += struct.pack(scorer.FST_HEADER, 1, scorer.FST_ALIGNED, _FST_PROPERTIES, *sizes)
    for table in (vocabulary.states, vocabulary.arcs):
        data += bytes(-len(data) % scorer.FST_ALIGNMENT) + table.tobytes()
    data += struct.pack(scorer.TRAILER, scorer.TRAILER_MARK, scorer.VERSION, weights.unknown_letter)
    return bytes(data)


def trie_parts(model: NgramModel, quantised: bool) -> Iterator[bytes]:
    size, levels = len(model.words), model.levels
    counts = [len(level.keys) for level in levels]
    kind = trie.PLAIN_TRIE + trie.QUANTISED if quantised else trie.PLAIN_TRIE
    header = trie.SANITY + trie.PARAMETERS.pack(len(levels), 1.5, kind, False, trie.TRIE_VERSION)
    header += struct.pack(f"<{len(counts)}Q", *counts)
    yield header + bytes(-len(header) % 8)
    hashes = [trie.word_hash(word.encode()) for word in model.words if word != UNKNOWN]
    yield np.array([len(hashes), *hashes, 0], "<u8").tobytes()

    coded = [_code_weights(level, quantised, level is levels[-1]) for level in levels[1:]]
    if quantised:
        yield struct.pack("<3B5x", trie.QUANTISER_VERSION, _QUANTISED_BITS, _QUANTISED_BITS)
        yield from (tables for tables, _ in coded)
    children = [
        np.searchsorted(upper.keys, np.arange(count + 1, dtype=np.int64) * size)
        for count, upper in zip(counts, levels[1:], strict=False)
    ]
    unigrams = np.zeros(size + 2, trie.UNIGRAM)
    unigrams["probability"][:size], unigrams["backoff"][:size] = levels[0].probabilities, levels[0].backoffs
    unigrams["child"][: size + 1] = children[0]
    yield unigrams.tobytes()
    for order, (level, (_, fields)) in enumerate(zip(levels[1:], coded, strict=True), 2):
        fields = [(np.append(values, 0), bits) for values, bits in [(level.keys % size, size.bit_length()), *fields]]
        if order < len(levels):
            fields.append((children[order - 1], counts[order].bit_length()))
        yield _pack_records(fields)


def _code_weights(level: Level, quantised: bool, last: bool) -> tuple[bytes, list[tuple[np.ndarray, int]]]:
    """A level's tables, and the fields of its records with their widths."""
    kinds = 1 if last else 2  # The highest order has no backoffs.
    if not quantised:
        values = [np.minimum(level.probabilities, 0), level.backoffs]
        widths = [trie.PLAIN_PROBABILITY_BITS, trie.PLAIN_BACKOFF_BITS]
        fields = [(each.view(np.uint32).astype(np.int64), bits) for each, bits in zip(values, widths, strict=True)]
        return b"", fields[:kinds]
    coded = [_quantise(each) for each in (level.probabilities, level.backoffs)[:kinds]]
    return b"".join(table.tobytes() for table, _ in coded), [(codes, _QUANTISED_BITS) for _, codes in reversed(coded)]


def _quantise(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Levels at even quantiles of the distinct values, and the nearest one for each value."""
    table = np.quantile(np.union1d(values, [0.0]), np.linspace(0, 1, 1 << _QUANTISED_BITS)).astype("<f4")
    table[np.abs(table).argmin()] = 0
    return table, np.searchsorted((table[1:] + table[:-1]) / 2, values)


def _pack_records(fields: list[tuple[np.ndarray, int]]) -> bytes:
    rows, parts = len(fields[0][0]), []
    for start in range(0, rows, _ROWS_AT_ONCE):
        bits = [(values[start : start + _ROWS_AT_ONCE, None] >> np.arange(width)) & 1 for values, width in fields]
        parts.append(np.packbits(np.concatenate(bits, axis=1).astype(np.uint8), bitorder="little").tobytes())
    return b"".join(parts).ljust(trie.records_bytes(rows - 1, sum(width for _, width in fields)), b"\0")


def _vocabulary(model: NgramModel, alphabet: Alphabet) -> Automaton:
    """The words that the alphabet can spell, each closed by a space, with equal endings shared.

    The weights along a prefix add up to the cost of the likeliest word that begins with it, in whole natural
    logs. The search uses that to weigh a word before it ends.
    """
    if alphabet.space < 0:
        raise ModelError("the model's alphabet has no space, so a scorer of words cannot serve it")
    costs = np.round(np.minimum(-model.levels[0].probabilities * math.log(10), 20)).tolist()
    entries = sorted(
        ((*alphabet.spell(word), alphabet.space), costs[index])
        for word, index in model.words.items()
        if word not in (UNKNOWN, START, END) and alphabet.can_spell(word) and len(word.encode()) <= _LONGEST_WORD_BYTES
    )
    if not entries:
        raise ModelError("the model's alphabet can spell none of its words")
    states, numbers = [State(0)], {}

    def add(group: list[tuple[tuple[int, ...], float]], depth: int, paid: float) -> int:
        if len(group[0][0]) == depth:
            return 0
        arcs = {}
        for label, members in itertools.groupby(group, lambda entry: entry[0][depth]):
            following = list(members)
            cost = min(cost for _, cost in following)
            arcs[label] = (cost - paid, add(following, depth + 1, cost))
        key = tuple(arcs.items())
        if key not in numbers:
            numbers[key] = len(states)
            states.append(State(arcs=arcs))
        return numbers[key]

    start = add(entries, 0, 0)
    return Automaton.of(states, start)
