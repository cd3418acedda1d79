"""Whisper's byte-pair tokenizer."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edgestt.errors import ModelError
from edgestt.text.punctuation import capitalised

# Pieces never reach across these bounds: an English ending, or a space with the letters, digits or signs after it.
_RUNS = re.compile(r"'(?:[stmd]|re|ve|ll)| ?[^\W\d_]+| ?\d+| ?(?:[^\s\w]|_)+|\s")


@dataclass(frozen=True, eq=False)
class Tokenizer:
    """`pieces` are UTF-8, in the order in which they were merged. The other fields are tokens that write nothing.

    A text follows `start`, and closes with `end`. Earlier text may come first, after `previous`. A decoder that
    knows several `languages` wants one of them after the first token of `start`, where it also scores `no_speech`.
    """

    pieces: tuple[bytes, ...]
    start: tuple[int, ...]
    previous: int
    end: int
    no_speech: int
    languages: dict[str, int]

    def __post_init__(self) -> None:
        marks = (*self.start, self.previous, self.end, self.no_speech, *self.languages.values())
        if not self.start or not all(type(mark) is int and mark >= len(self.pieces) for mark in marks):
            raise ModelError("its decoder's special tokens are damaged")
        if not all(bytes([value]) in self.numbers for value in range(256)):
            raise ModelError("its decoder's tokens cannot spell every byte")

    @property
    def count(self) -> int:
        return 1 + max(*self.start, self.previous, self.end, self.no_speech, *self.languages.values())

    @cached_property
    def numbers(self) -> dict[bytes, int]:
        return dict(zip(self.pieces, itertools.count()))

    @cached_property
    def word_starts(self) -> np.ndarray:
        """The tokens that begin with a space."""
        return np.flatnonzero([piece.startswith(b" ") for piece in self.pieces])

    def sot_sequence(self, language: str | None, translates: bool = False) -> list[int]:
        if language not in self.languages:
            return list(self.start)
        first, transcribe, *rest = self.start
        translate = transcribe - 1
        return [first, self.languages[language], translate if translates else transcribe, *rest]

    def decode(self, tokens: Iterable[int]) -> str:
        return b"".join(self.pieces[token] for token in tokens).decode(errors="ignore")

    def encode(self, text: str) -> list[int]:
        return [self.numbers[piece] for run in _RUNS.findall(text) for piece in self._merged(run.encode())]

    def prompt(self, names: Sequence[str]) -> list[int]:
        """A prompt that makes these names familiar. It is a whole sentence, so the text begins a new one."""
        text = ", ".join(names)
        return [self.previous, *self.encode(f" {capitalised(text)}.")] if names else []

    def _merged(self, run: bytes) -> list[bytes]:
        """Join the neighbours that make the earliest piece, for as long as any make one."""
        if run in self.numbers:
            return [run]
        parts = [bytes([value]) for value in run]
        while True:
            joined = [left + right for left, right in itertools.pairwise(parts)]
            known = [(self.numbers[piece], at) for at, piece in enumerate(joined) if piece in self.numbers]
            if not known:
                return parts
            _, at = min(known)
            parts[at : at + 2] = [joined[at]]


def pieces_of(vocabulary: Mapping[str, int], count: int) -> tuple[bytes, ...]:
    """The first pieces of a vocab.json. It shows each unprintable byte as a letter from U+0100 on."""
    unprintable = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
    to_bytes = dict(enumerate(unprintable, 0x100))
    in_order = sorted(vocabulary, key=vocabulary.__getitem__)[:count]
    return tuple(piece.translate(to_bytes).encode("latin-1") for piece in in_order)
