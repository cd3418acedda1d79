"""Written words with the ways in which they may have been said, such as "1999" or "Dr."."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from edgestt.decoding.scoring import Text, WrittenWord
from edgestt.text.alphabet import Alphabet
from edgestt.text.normalise import normalise
from edgestt.text.spoken import Speller, written_words

_ROUNDS = 2  # A part's best reading depends on its neighbours'.


@dataclass(frozen=True)
class Unit:
    """A written word in parts, such as the groups of a phone number. Each part's likeliest reading comes first."""

    written: str
    parts: tuple[tuple[str, ...], ...]

    @classmethod
    def plain(cls, word: str) -> "Unit":
        written = word.capitalize() if word.partition("'")[0] == "i" else word
        return cls(written, parts=((word,),))

    @property
    def spoken(self) -> list[str]:
        return [word for readings in self.parts for word in readings[0].split()]

    @property
    def is_plain(self) -> bool:
        return len(self.parts) == len(self.parts[0]) == len(self.spoken) == 1

    def preferring(self, part: int, reading: str) -> "Unit":
        readings = (reading, *(each for each in self.parts[part] if each != reading))
        return replace(self, parts=(*self.parts[:part], readings, *self.parts[part + 1 :]))


def spoken_words(units: Sequence[Unit]) -> list[str]:
    return [word for unit in units for word in unit.spoken]


def units_of(text: str, speller: Speller, alphabet: Alphabet) -> list[Unit]:
    """A sign that is not said, or a word that the alphabet cannot spell, joins its neighbour."""
    units: list[Unit] = []
    waiting: list[str] = []  # Those before the first word that can be timed.
    for written in written_words(text):
        parts = [[normalise(each) for each in readings] for readings in speller.parts(written, loose=True)]
        parts = [readings for readings in parts if any(readings)]
        spelled = [[each for each in readings if alphabet.can_spell_somehow(each)] for readings in parts]
        unit = Unit(
            " ".join([*waiting, written]), tuple(tuple(map(alphabet.respelled, each)) for each in spelled if each)
        )
        if unit.spoken:
            units.append(unit)
            waiting = []
        elif units:
            units[-1] = replace(units[-1], written=f"{units[-1].written} {written}")
        elif parts:
            waiting.append(written)
    return units


def text_of_units(units: Sequence[Unit]) -> Text:
    return tuple(WrittenWord(unit.written, tuple(unit.spoken)) for unit in units)


def with_best_readings(units: Sequence[Unit], log_prob: Callable[[Sequence[Unit]], float]) -> list[Unit]:
    """One part at a time takes the reading with which all of them fit best."""
    best = list(units)
    choices = [(at, part) for at, unit in enumerate(units) for part, each in enumerate(unit.parts) if len(each) > 1]
    for at, part in choices * min(_ROUNDS, len(choices)):
        trials = [best[at].preferring(part, reading) for reading in best[at].parts[part]]
        best = max(([*best[:at], trial, *best[at + 1 :]] for trial in trials if trial.spoken), key=log_prob)
    return best
