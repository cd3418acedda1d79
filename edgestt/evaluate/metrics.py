"""Word and character error rates."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from edgestt.text.normalise import normalise


def edit_distance(expected: Sequence[Hashable], found: Sequence[Hashable]) -> int:
    """The fewest insertions, deletions and substitutions that turn one into the other."""
    codes: dict[Hashable, int] = {}
    columns = np.array([codes.setdefault(item, len(codes)) for item in found], int)
    ramp = np.arange(len(found) + 1)
    row = ramp
    for item in expected:
        best = row + 1
        best[1:] = np.minimum(best[1:], row[:-1] + (columns != codes.get(item, -1)))
        row = np.minimum.accumulate(best - ramp) + ramp  # Insertions run along the row.
    return int(row[-1])


@dataclass
class ErrorRates:
    """Totals over many sentences, compared in lower case and without punctuation."""

    words: int = 0
    word_errors: int = 0
    characters: int = 0
    character_errors: int = 0

    def add(self, expected: str, found: str) -> None:
        expected, found = normalise(expected), normalise(found)
        self.words += len(expected.split())
        self.word_errors += edit_distance(expected.split(), found.split())
        self.characters += len(expected)
        self.character_errors += edit_distance(expected, found)

    @property
    def wer(self) -> float:
        return self.word_errors / max(self.words, 1)

    @property
    def cer(self) -> float:
        return self.character_errors / max(self.characters, 1)
