"""Check a decoder's text against the letters that the first pass heard, and give its words their times."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from edgestt.decoding.alignment import Letters
from edgestt.decoding.segments import SearchSettings
from edgestt.decoding.spelling import CLOSING_MARKS
from edgestt.results import Word
from edgestt.text.english import as_digits
from edgestt.text.spoken import Speller, written_words

# The decoder is the better listener, so its words stand unless they fit the letters far worse than the first pass's.
# These are natural logs: for any stretch in which the two differ, and for each letter that both have there.
ALLOWANCE = (15.0, 3.0)
_LONE_WORD_ALLOWANCE = (4.0, 1.5)  # With no sentence around a word, the decoder is no better.
_REPEATED_WORD_ALLOWANCE = (4.0, 0.0)  # It copies its first guess, so the repeats tell nothing more.


@dataclass(frozen=True)
class _Unit:
    """A written word, and the runs of spoken words that it may stand for. The likeliest comes first."""

    written: str
    readings: tuple[tuple[str, ...], ...]

    @property
    def spoken(self) -> tuple[str, ...]:
        return self.readings[0]


def _spoken(units: Sequence[_Unit]) -> list[str]:
    return [word for unit in units for word in unit.spoken]


def _letter_count(units: Sequence[_Unit]) -> int:
    return sum(map(len, _spoken(units)))


def _units(text: str, speller: Speller, letters: Letters) -> list[_Unit]:
    """A sign that is not said joins the word before it. A word in another script is left out."""
    alphabet, units = letters.alphabet, list[_Unit]()
    for written in written_words(text):
        readings = [each for each in speller.readings(written, loose=True) if each]
        spelled = [alphabet.respelled(each) for each in readings if alphabet.can_spell_somehow(each)]
        if spelled:
            units.append(_Unit(written, tuple(tuple(each.split()) for each in spelled)))
        elif units and not readings:
            units[-1] = replace(units[-1], written=f"{units[-1].written} {written}")
    return units


@dataclass(frozen=True)
class _Dispute:
    """A stretch in which the passes differ. Its letters reach over the agreed word, if any, on each side."""

    letters: Letters
    before: list[str]
    after: list[str]

    def fit(self, units: Sequence[_Unit]) -> float:
        return self.letters.fit([*self.before, *_spoken(units), *self.after])

    def with_best_readings(self, units: list[_Unit]) -> list[_Unit]:
        units = list(units)
        for at, unit in enumerate(units):
            if len(unit.readings) > 1:
                trials = [[*units[:at], replace(unit, readings=(each,)), *units[at + 1 :]] for each in unit.readings]
                units[at] = max(trials, key=self.fit)[at]
        return units

    def settle(self, written: list[_Unit], heard: list[_Unit], favour: float) -> list[_Unit]:
        written = self.with_best_readings(written)
        allowed, per_letter = self._allowance(written, heard)
        allowed += favour + per_letter * min(_letter_count(written), _letter_count(heard))
        if self.fit(written) + allowed >= self.fit(heard):
            return written
        return _punctuated_like(written, heard)

    def _allowance(self, written: list[_Unit], heard: list[_Unit]) -> tuple[float, float]:
        if self.before or self.after:
            return ALLOWANCE
        if len(written) > 1 and len(set(_spoken(written))) == 1:
            return _REPEATED_WORD_ALLOWANCE
        return _LONE_WORD_ALLOWANCE if len(heard) == 1 else ALLOWANCE


def _punctuated_like(written: list[_Unit], heard: list[_Unit]) -> list[_Unit]:
    """The first pass's words, with the capital and the closing marks of those that they replace."""
    units = list(heard)
    if written and units:
        if written[0].written[0].isupper():
            units[0] = replace(units[0], written=units[0].written.capitalize())
        units[-1] = replace(units[-1], written=units[-1].written + CLOSING_MARKS.findall(written[-1].written)[0])
    return units


def _with_digits(units: list[_Unit]) -> list[_Unit]:
    """A run such as "to to to" becomes the digits that it sounds like."""
    spoken = _spoken(units)
    digits = as_digits(spoken)
    if digits == spoken:
        return units
    return _punctuated_like(units, [_Unit(word, ((word,),)) for word in digits])


class Check:
    def __init__(self, settings: SearchSettings) -> None:
        self._settings = settings

    def words(self, text: str, heard: Sequence[Word], letters: Letters, audio_seconds: float) -> list[Word]:
        """The final words for a passage in which the decoder wrote `text` and the first pass had `heard`."""
        units = self._settled(_units(text, self._settings.vocabulary.speller, letters), heard, letters)
        units = _with_digits(units)
        placed = letters.place(_spoken(units))
        if placed is None:
            return list(heard)
        # Where several words were said for one that is written, the first has its text.
        written = [unit.written if at == 0 else "" for unit in units for at in range(len(unit.spoken))]
        timed = [self._settings.word(tokens.tolist(), audio_seconds) for tokens in placed.words]
        return [replace(word, written=form) for word, form in zip(timed, written, strict=True)]

    def _settled(self, units: list[_Unit], heard: Sequence[Word], letters: Letters) -> list[_Unit]:
        plain = [unit.spoken[0] if len(unit.readings) == len(unit.spoken) == 1 else None for unit in units]
        matcher = difflib.SequenceMatcher(a=plain, b=[word.word for word in heard], autojunk=False)
        settled = []
        for kind, first_unit, unit_stop, first_word, word_stop in matcher.get_opcodes():
            written = units[first_unit:unit_stop]
            if kind == "equal":
                settled += written
                continue
            rivals = [_Unit(_as_written(word.word), ((word.word,),)) for word in heard[first_word:word_stop]]
            dispute = self._dispute(heard[:first_word][-1:], heard[word_stop:][:1], letters)
            settled += dispute.settle(written, rivals, favour=self._boosts(written) - self._boosts(rivals))
        return settled

    def _dispute(self, before: Sequence[Word], after: Sequence[Word], letters: Letters) -> _Dispute:
        frame_seconds = self._settings.frame_seconds
        start = round(before[0].start / frame_seconds) if before else letters.first_frame
        stop = round(after[0].end / frame_seconds) if after else letters.stop_frame
        return _Dispute(
            letters=letters.between(start, stop),
            before=[word.word for word in before],
            after=[word.word for word in after],
        )

    def _boosts(self, units: Sequence[_Unit]) -> float:
        return sum(hot_word.boost for _, _, hot_word in self._settings.vocabulary.spellings.find(_spoken(units)))


def _as_written(word: str) -> str:
    return word.capitalize() if word.partition("'")[0] == "i" else word
