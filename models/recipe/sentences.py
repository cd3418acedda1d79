"""Put text in the model's alphabet, and keep the scoring sets out of it."""

import csv
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from edgestt.text.normalise import normalise, without_accents
from models.recipe.design import ALPHABET

_SHARED_RUN = 8
_SPELLABLE = re.compile(f"[{ALPHABET}]*")
_TITLES = {"mr": "mister", "mrs": "missus", "dr": "doctor"}


def spell(text: str) -> str | None:
    """The sentence as the model writes it, or None if it has digits or foreign letters."""
    sentence = normalise(text if text.isascii() else without_accents(normalise(text)))
    if not _SPELLABLE.fullmatch(sentence):
        return None
    return " ".join(_TITLES.get(word, word) for word in sentence.split())


def read_lines(path: Path) -> Iterator[str]:
    """The `sentence` column of a .tsv file; otherwise each line's last field, after a tab or a bar."""
    with path.open(encoding="utf-8", errors="replace") as file:
        if path.suffix == ".tsv":
            yield from (row["sentence"] or "" for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
        else:
            yield from (re.split(r"[\t|]", line)[-1] for line in file)


def _runs(sentence: str) -> Iterator[str]:
    words = sentence.split()
    return (" ".join(words[at : at + _SHARED_RUN]) for at in range(len(words) - _SHARED_RUN + 1))


def _spelled(paths: Iterable[Path]) -> set[str]:
    return {spell(line) or normalise(line) for path in paths for line in read_lines(path)}


class HeldOut:
    """Contains each sentence that equals one in the files, or shares eight words in a row with one.

    The tuning sets' lone words are let through: they are everyday commands.
    """

    def __init__(self, scoring: Iterable[Path], tuning: Iterable[Path] = ()) -> None:
        self._sentences = _spelled(scoring) | {sentence for sentence in _spelled(tuning) if " " in sentence}
        self._runs = {run for sentence in self._sentences for run in _runs(sentence)}

    def __contains__(self, sentence: str) -> bool:
        return sentence in self._sentences or not self._runs.isdisjoint(_runs(sentence))
