"""The words for punctuation in each language, from dictation.toml."""

import functools
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

CLOSING, OPENING, JOINING, SCRATCH = ("closing", "opening", "joining", "scratch")


@dataclass(frozen=True)
class SpokenMark:
    words: tuple[str, ...]
    kind: str
    written: str = ""


@dataclass(frozen=True)
class SpokenMarks:
    """The `marks` with the most words come first."""

    marks: Sequence[SpokenMark]
    determiners: frozenset[str]
    complements: frozenset[str]

    def at_start_of(self, words: Sequence[str]) -> SpokenMark | None:
        return next((mark for mark in self.marks if tuple(words[: len(mark.words)]) == mark.words), None)


@functools.cache
def spoken_marks() -> dict[str, SpokenMarks]:
    tables = tomllib.loads(Path(__file__).with_name("dictation.toml").read_text(encoding="utf-8"))
    by_language = {}
    for language, table in tables.items():
        marks = [SpokenMark(tuple(words.split()), SCRATCH) for words in table[SCRATCH]]
        for kind in (CLOSING, OPENING, JOINING):
            marks += [SpokenMark(tuple(words.split()), kind, written) for words, written in table[kind].items()]
        marks.sort(key=lambda mark: -len(mark.words))
        by_language[language] = SpokenMarks(marks, frozenset(table["determiners"]), frozenset(table["complements"]))
    return by_language
