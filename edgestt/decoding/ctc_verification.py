"""Align the decoder's text to the CTC scores, reject it where it fits far worse, and give its words their times."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from edgestt.decoding.ctc.alignment import CtcLogProbs
from edgestt.decoding.settings import DecodingSettings
from edgestt.decoding.spelling import CLOSING_MARKS
from edgestt.results import Word
from edgestt.text.english import as_digits
from edgestt.text.spoken import Speller, written_words

# The decoder is the better listener, so its words stand unless they fit the CTC scores far worse than the first pass's.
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


def _units(text: str, speller: Speller, log_probs: CtcLogProbs) -> list[_Unit]:
    """A sign that is not said joins the word before it. A word in another script is left out."""
    alphabet, units = log_probs.alphabet, list[_Unit]()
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
    """A stretch in which the passes differ. Its frames reach over the agreed word, if any, on each side."""

    log_probs: CtcLogProbs
    before: list[str]
    after: list[str]

    def log_prob(self, units: Sequence[_Unit]) -> float:
        return self.log_probs.log_prob([*self.before, *_spoken(units), *self.after])

    def with_best_readings(self, units: list[_Unit]) -> list[_Unit]:
        units = list(units)
        for at, unit in enumerate(units):
            if len(unit.readings) > 1:
                trials = [[*units[:at], replace(unit, readings=(each,)), *units[at + 1 :]] for each in unit.readings]
                units[at] = max(trials, key=self.log_prob)[at]
        return units

    def settle(self, written: list[_Unit], first_pass: list[_Unit], favour: float) -> list[_Unit]:
        written = self.with_best_readings(written)
        allowed, per_letter = self._allowance(written, first_pass)
        allowed += favour + per_letter * min(_letter_count(written), _letter_count(first_pass))
        if self.log_prob(written) + allowed >= self.log_prob(first_pass):
            return written
        return _punctuated_like(written, first_pass)

    def _allowance(self, written: list[_Unit], first_pass: list[_Unit]) -> tuple[float, float]:
        if self.before or self.after:
            return ALLOWANCE
        if len(written) > 1 and len(set(_spoken(written))) == 1:
            return _REPEATED_WORD_ALLOWANCE
        return _LONE_WORD_ALLOWANCE if len(first_pass) == 1 else ALLOWANCE


def _punctuated_like(written: list[_Unit], first_pass: list[_Unit]) -> list[_Unit]:
    """The first pass's words, with the capital and the closing marks of those that they replace."""
    units = list(first_pass)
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


class CtcVerification:
    def __init__(self, settings: DecodingSettings) -> None:
        self._settings = settings

    def words(self, text: str, first_pass: Sequence[Word], log_probs: CtcLogProbs) -> list[Word]:
        """The final words for a chunk in which the decoder wrote `text` and the first pass had `first_pass`."""
        units = self._settled(_units(text, self._settings.vocabulary.speller, log_probs), first_pass, log_probs)
        units = _with_digits(units)
        alignment = log_probs.align(_spoken(units))
        if alignment is None:
            return list(first_pass)
        # Where several words were said for one that is written, the first has its text.
        written = [unit.written if at == 0 else "" for unit in units for at in range(len(unit.spoken))]
        timed = alignment.words()
        return [replace(word, written=form) for word, form in zip(timed, written, strict=True)]

    def _settled(self, units: list[_Unit], first_pass: Sequence[Word], log_probs: CtcLogProbs) -> list[_Unit]:
        plain = [unit.spoken[0] if len(unit.readings) == len(unit.spoken) == 1 else None for unit in units]
        matcher = difflib.SequenceMatcher(a=plain, b=[word.word for word in first_pass], autojunk=False)
        settled = []
        for kind, first_unit, unit_stop, first_word, word_stop in matcher.get_opcodes():
            written = units[first_unit:unit_stop]
            if kind == "equal":
                settled += written
                continue
            rivals = [_Unit(_as_written(word.word), ((word.word,),)) for word in first_pass[first_word:word_stop]]
            dispute = self._dispute(first_pass[:first_word][-1:], first_pass[word_stop:][:1], log_probs)
            settled += dispute.settle(written, rivals, favour=self._boosts(written) - self._boosts(rivals))
        return settled

    def _dispute(self, before: Sequence[Word], after: Sequence[Word], log_probs: CtcLogProbs) -> _Dispute:
        start = before[0].start if before else log_probs.start_seconds
        stop = after[0].end if after else log_probs.stop_seconds
        return _Dispute(
            log_probs=log_probs.between(start, stop),
            before=[word.word for word in before],
            after=[word.word for word in after],
        )

    def _boosts(self, units: Sequence[_Unit]) -> float:
        return sum(hot_word.boost for _, _, hot_word in self._settings.vocabulary.spellings.find(_spoken(units)))


def _as_written(word: str) -> str:
    return word.capitalize() if word.partition("'")[0] == "i" else word
