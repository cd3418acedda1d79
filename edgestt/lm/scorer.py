"""A scorer: a KenLM trie, its weights, and its vocabulary as an automaton."""

import contextlib
import math
import random
import struct

import numpy as np

from edgestt.errors import ConfigError, ModelError
from edgestt.lm.automaton import ARC, STATE, Automaton
from edgestt.lm.trie import Cursor, Trie
from edgestt.text.alphabet import Alphabet

PACKAGE_MARK = b"EIRT\x06\0\0\0"  # 'TRIE' as a little-endian integer, and version 6.
WEIGHTS = "<?dd"  # Byte mode, alpha, beta.
FST_MARK = struct.pack("<ii5si8s", 0x7EB2FDD6, 5, b"const", 8, b"standard")
FST_HEADER = "<iiQqqq"  # Version, flags, properties, start, states, arcs.
FST_ALIGNED = 4
FST_ALIGNMENT = 16
TRAILER_MARK = b"EDGESTT\0"
TRAILER = "<8sIf"  # The mark, the version, and the cost of each letter of an unknown word.
VERSION = 1

LARGEST_WEIGHT = 100.0
_SAMPLED_WORDS = 24
_LONGEST_SAMPLE = 64


def _in_range(alpha: float, beta: float) -> bool:
    return 0 <= alpha <= LARGEST_WEIGHT and abs(beta) <= LARGEST_WEIGHT


def check_weights(alpha: float, beta: float) -> None:
    if not _in_range(alpha, beta):
        raise ConfigError(f"alpha must lie in 0..100 and beta in -100..100, not {alpha} and {beta}")


class Scorer:
    """A mapped scorer. `unknown_letter` is infinite if only the vocabulary's words may come out."""

    def __init__(self, data: np.ndarray, alphabet: Alphabet) -> None:
        cursor = Cursor(data)
        self.trie = Trie(cursor)
        if data[cursor.position :][:6].tobytes() == b"<unk>\0":  # KenLM's own list of words is of no use here.
            for _ in range(self.trie.hash_count + 1):
                cursor.take(data[cursor.position :][:1024].tobytes().find(b"\0") + 1 or -1)
        if cursor.position == len(data):
            raise ModelError("it is a bare KenLM model, with no vocabulary; give its ARPA file or a .scorer")
        if cursor.take(len(PACKAGE_MARK)).tobytes() != PACKAGE_MARK:
            raise ModelError("it is damaged, or from before DeepSpeech 0.7; download or build it again")
        self.byte_mode, self.alpha, self.beta = cursor.unpack(WEIGHTS)
        self.vocabulary = _read_vocabulary(cursor)
        self.unknown_letter = _read_trailer(cursor)
        if not (_in_range(self.alpha, self.beta) and self.unknown_letter >= 0):
            raise ModelError(f"its weights are damaged (alpha {self.alpha}, beta {self.beta}); build it again")
        self._check_alphabet(alphabet)

    def _check_alphabet(self, alphabet: Alphabet) -> None:
        """The file holds only label numbers, so spell some of its words and look for them in its model."""
        chance = random.Random(0)
        samples = [self._random_word(chance) for _ in range(_SAMPLED_WORDS)]
        spelled = [each for each in samples if each and all(0 <= label < len(alphabet.labels) for label in each)]
        words = [b"".join(alphabet.labels[label] for label in each).removesuffix(b" ") for each in spelled]
        known = sum(self.trie.index(word) > 0 for word in words)
        if known < 0.75 * _SAMPLED_WORDS or (self.byte_mode and not alphabet.is_bytes):
            raise ModelError("it was built for another alphabet than the model's, or is damaged; use the model's own")

    def _random_word(self, chance: random.Random) -> list[int]:
        states, arcs, state = self.vocabulary.states, self.vocabulary.arcs, self.vocabulary.start
        labels: list[int] = []
        with contextlib.suppress(IndexError, OverflowError, ValueError):
            while len(labels) < _LONGEST_SAMPLE and not math.isfinite(states[state]["final"]):
                arc = arcs[int(states[state]["first"]) + chance.randrange(int(states[state]["count"]))]
                labels.append(int(arc["label"]) - 1)
                state = int(arc["next"])
        return labels


def _read_vocabulary(cursor: Cursor) -> Automaton:
    mark = cursor.take(len(FST_MARK)).tobytes()
    _, flags, _, start, state_count, arc_count = cursor.unpack(FST_HEADER)
    if mark != FST_MARK or flags & ~FST_ALIGNED or not 0 <= start < state_count or max(state_count, arc_count) >> 31:
        raise ModelError("its vocabulary is damaged; download or build it again")
    tables = []
    for count, dtype in ((state_count, STATE), (arc_count, ARC)):
        cursor.align(FST_ALIGNMENT if flags else 1)
        tables.append(cursor.take(count * dtype.itemsize).view(dtype))
    return Automaton(tables[0], tables[1], start)


def _read_trailer(cursor: Cursor) -> float:
    if cursor.position == len(cursor.data):
        return math.inf
    mark, version, unknown_letter = struct.unpack(TRAILER, cursor.take(struct.calcsize(TRAILER)).tobytes())
    if mark != TRAILER_MARK:
        raise ModelError("its end is damaged; download or build it again")
    if version != VERSION:
        raise ModelError(f"its format is version {version}, not {VERSION}; upgrade edgestt")
    return float(unknown_letter)
