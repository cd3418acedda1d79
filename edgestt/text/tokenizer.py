"""Byte-pair tokenizers: Whisper's, and SentencePiece's."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from edgestt.errors import ModelError
from edgestt.text.punctuation import capitalised

# Pieces never reach across these bounds: an English ending, or a space with the letters, digits or signs after it.
_RUNS = re.compile(r"'(?:[stmd]|re|ve|ll)| ?[^\W\d_]+| ?\d+| ?(?:[^\s\w]|_)+|\s")


@dataclass(frozen=True, eq=False)
class BytePairs:
    """`pieces` are UTF-8, in the order in which they were merged. A text closes with the token `end`."""

    pieces: tuple[bytes, ...]
    end: int

    @cached_property
    def numbers(self) -> dict[bytes, int]:
        return dict(zip(self.pieces, itertools.count()))

    def decode(self, tokens: Iterable[int]) -> str:
        return b"".join(self.pieces[token] for token in tokens).decode(errors="ignore")

    def encode(self, text: str) -> list[int]:
        """As SentencePiece does, from whole letters. One that has no piece is left out."""
        words = [[letter.encode() for letter in word] for word in re.findall(r" ?\S+", text)]
        pieces = (piece for word in words for piece in self._merged([each for each in word if each in self.numbers]))
        return [self.numbers[piece] for piece in pieces] or [self.numbers[b" "]]

    def prefers_lower_case(self, word: str) -> bool:
        """Whether that is the commoner spelling within a sentence. The commonest pieces were merged first."""
        lower, upper = (self.encode(f" {each}") for each in (word.lower(), capitalised(word.lower())))
        return (len(lower), sum(lower)) < (len(upper), sum(upper))

    def _merged(self, parts: list[bytes]) -> list[bytes]:
        """Join the neighbours that make the earliest piece, for as long as any make one."""
        if parts and (whole := b"".join(parts)) in self.numbers:
            return [whole]
        while True:
            joined = [left + right for left, right in itertools.pairwise(parts)]
            known = [(self.numbers[piece], at) for at, piece in enumerate(joined) if piece in self.numbers]
            if not known:
                return parts
            _, at = min(known)
            parts[at : at + 2] = [joined[at]]


@dataclass(frozen=True, eq=False)
class Tokenizer(BytePairs):
    """Whisper's. Its further fields are tokens that write nothing.

    A text follows `start`. Earlier text may come first, after `previous`. A decoder that
    knows several `languages` wants one of them after the first token of `start`, where it also scores `no_speech`.
    """

    start: tuple[int, ...]
    previous: int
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

    def sot_sequence(self, language: str | None, translates: bool = False) -> list[int]:
        if language not in self.languages:
            return list(self.start)
        first, transcribe, *rest = self.start
        translate = transcribe - 1
        return [first, self.languages[language], translate if translates else transcribe, *rest]

    def encode(self, text: str) -> list[int]:
        runs = ([bytes([value]) for value in run.encode()] for run in _RUNS.findall(text))
        return [self.numbers[piece] for run in runs for piece in self._merged(run)]

    def prompt(self, names: Sequence[str]) -> list[int]:
        """A prompt that makes these names familiar. It is a whole sentence, so the text begins a new one."""
        text = ", ".join(names)
        return [self.previous, *self.encode(f" {capitalised(text)}.")] if names else []


def pieces_of(vocabulary: Mapping[str, int], count: int) -> tuple[bytes, ...]:
    """The first pieces of a vocab.json. It shows each unprintable byte as a letter from U+0100 on."""
    unprintable = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
    to_bytes = dict(enumerate(unprintable, 0x100))
    in_order = sorted(vocabulary, key=vocabulary.__getitem__)[:count]
    return tuple(piece.translate(to_bytes).encode("latin-1") for piece in in_order)
