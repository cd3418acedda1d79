"""Settle the stretches in which the decoder's words differ from the first pass's.

The decoder's words stand, unless others are likelier by both passes' scores together.
So it cannot invent or drop speech.
"""

import math
import re
import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from edgestt.decoding.bias import bonus_of
from edgestt.decoding.ctc.alignment import CtcLogProbs
from edgestt.decoding.ctc.scoring import CTC_WEIGHT
from edgestt.decoding.readings import Unit, spoken_words, text_of_units, units_of, with_best_readings
from edgestt.decoding.scoring import TextScorer, log_prob
from edgestt.decoding.vocabulary import Vocabulary
from edgestt.results import Word
from edgestt.text.alignment import stretches
from edgestt.text.figures import figure_of
from edgestt.text.punctuation import capitalised, closing_marks

_MARGIN = 2.0  # A natural log, by which other words must beat the decoder's.
_LETTER_MARGIN = 1.5  # And for each letter that the first pass would add. It spells out stammers and slurred words.
_STAMMER_LETTERS = 8  # Only so many count, so that a dropped sentence comes back.
_WORDS_AFTER = 2  # The decoder also scores so many, since a wrong word makes the next ones a surprise.
_MOST_FIGURES = 3  # Of those with one digit changed, the decoder scores so many.


@dataclass(frozen=True)
class Dispute:
    """`log_probs` reach over the agreed word, if any, on each side. `earlier` and `later` are the rest of the text."""

    log_probs: CtcLogProbs
    first_pass: Sequence[Word]
    before: Sequence[Word]
    after: Sequence[Word]
    earlier: Sequence[Unit]
    later: Sequence[Unit]

    def ctc_log_prob(self, units: Sequence[Unit]) -> float:
        before, after = ([word.word for word in side] for side in (self.before, self.after))
        return self.log_probs.log_prob([*before, *spoken_words(units), *after])


@dataclass(frozen=True)
class Disputes:
    """For one chunk. If its speech `goes_on`, the text need not end with it."""

    vocabulary: Vocabulary
    log_probs: CtcLogProbs
    decoder: TextScorer
    goes_on: bool = False

    def settled(self, units: Sequence[Unit], first_pass: Sequence[Word]) -> list[Unit]:
        result: list[Unit] = []
        plain = [unit.spoken[0] if unit.is_plain else None for unit in units]
        for stretch in stretches(plain, [word.word for word in first_pass]):
            if stretch.is_same:
                result += units[stretch.own]
                continue
            before, after = first_pass[: stretch.other.start][-1:], first_pass[stretch.other.stop :][:1]
            start = before[0].start if before else self.log_probs.start_seconds
            stop = after[0].end if after else self.log_probs.stop_seconds
            log_probs, later = self.log_probs.between(start, stop), units[stretch.own.stop :]
            dispute = Dispute(log_probs, first_pass[stretch.other], before, after, tuple(result), later)
            result += self._settled(dispute, with_best_readings(units[stretch.own], dispute.ctc_log_prob))
        return result

    def _settled(self, dispute: Dispute, written: list[Unit]) -> list[Unit]:
        heard = _punctuated_like(written, [Unit.plain(word.word) for word in dispute.first_pass])
        if self._first_pass_score(dispute, heard) <= self._first_pass_score(dispute, written) + _MARGIN:
            return written
        margin = _MARGIN
        if _has_digit([*dispute.earlier[-1:], *written]):
            heard = _punctuated_like(written, self._in_figures(dispute) or heard)
        elif not self.vocabulary.spellings.find(spoken_words(heard)):
            margin += _LETTER_MARGIN * min(len("".join(spoken_words(heard))), _STAMMER_LETTERS)
        while (better := self._best(dispute, written, self._like_figures(dispute, written))) != written:
            written = better
        return self._best(dispute, written, [heard], margin)

    def _best(self, dispute: Dispute, own: list[Unit], rivals: list[list[Unit]], margin: float = _MARGIN) -> list[Unit]:
        """The decoder's `own` words, unless a rival wins by the margin."""
        best, least = own, self._score(dispute, own) + margin
        for rival in rivals:
            if (score := self._score(dispute, rival, least)) > least:
                best, least = rival, score
        return best

    def _score(self, dispute: Dispute, units: list[Unit], floor: float = -math.inf) -> float:
        first_pass_score = self._first_pass_score(dispute, units)
        text = text_of_units([*dispute.earlier, *units, *dispute.later[:_WORDS_AFTER]])
        may_go_on = self.goes_on or len(dispute.later) > _WORDS_AFTER
        return first_pass_score + log_prob(self.decoder, text, floor - first_pass_score, may_go_on)

    def _first_pass_score(self, dispute: Dispute, units: list[Unit]) -> float:
        found = self.vocabulary.spellings.find(spoken_words(units))
        bonus = sum(min(CTC_WEIGHT * hot_word.boost, bonus_of(hot_word)) for _, _, hot_word in found)
        return CTC_WEIGHT * dispute.ctc_log_prob(units) + bonus

    def _like_figures(self, dispute: Dispute, written: list[Unit]) -> list[list[Unit]]:
        """Those with one digit changed that fit the CTC scores best. Tokens hide how many digits are written."""
        rivals = [
            [*written[:at], *self._units(text), *written[at + 1 :]]
            for at, unit in enumerate(written)
            for text in dict.fromkeys(_with_one_digit_changed(unit.written))
        ]
        read = [with_best_readings(rival, dispute.ctc_log_prob) for rival in rivals]
        return sorted(read, key=dispute.ctc_log_prob, reverse=True)[:_MOST_FIGURES]

    def _in_figures(self, dispute: Dispute) -> list[Unit]:
        """The first pass's words as one figure, if they are one number."""
        figure = figure_of(" ".join(word.word for word in dispute.first_pass), self.vocabulary.speller.language)
        return with_best_readings(self._units(figure), dispute.ctc_log_prob) if figure else []

    def _units(self, text: str) -> list[Unit]:
        return units_of(text, self.vocabulary.speller, self.log_probs.alphabet)


def _has_digit(units: Sequence[Unit]) -> bool:
    return any(letter.isdigit() for unit in units for letter in unit.written)


def _with_one_digit_changed(text: str) -> Iterator[str]:
    for digit in re.finditer("[0-9]", text):
        for other in ("", 2 * digit[0], f"0{digit[0]}", *string.digits.replace(digit[0], "")):
            yield text[: digit.start()] + other + text[digit.end() :]


def _punctuated_like(written: list[Unit], heard: list[Unit]) -> list[Unit]:
    """The first pass's words, with the capital and the closing marks of those that they would replace."""
    units = list(heard)
    if written and units:
        if written[0].written[0].isupper():
            units[0] = replace(units[0], written=capitalised(units[0].written))
        units[-1] = replace(units[-1], written=units[-1].written + closing_marks(written[-1].written))
    return units
