"""Word and character error rates."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from edgestt.text.normalise import normalise
from edgestt.text.spoken import Speller

_CONTEXT_WORDS = 2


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


def closest_reading(reference: str, found: str, speller: Speller) -> str:
    """The reference in spoken words. Each figure and abbreviation is read in the way that was found, if any."""
    parts = speller.parts(reference, loose=True)
    chosen = [readings[0] for readings in parts]
    for at, readings in enumerate(parts):
        if len(readings) > 1:
            before = normalise("".join(chosen[:at])).split()[-_CONTEXT_WORDS:]
            after = normalise("".join(chosen[at + 1 :])).split()[:_CONTEXT_WORDS]
            chosen[at] = max(readings, key=lambda each: _support(each, before, after, found))
    return normalise("".join(chosen))


def _support(reading: str, before: list[str], after: list[str], found: str) -> tuple[int, int]:
    """With how many of its neighbours a reading stands in the text that was found; and then, its length."""
    words = normalise(reading).split()
    runs = [
        before[len(before) - left :] + words + after[:right]
        for left in range(len(before) + 1)
        for right in range(len(after) + 1)
    ]
    neighbours = [len(run) - len(words) for run in runs if f" {' '.join(run)} " in f" {found} "]
    return (max(neighbours), len(words)) if neighbours else (-1, 0)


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
