"""Compare the decoder's words with the first pass's, and find the stretches in which they differ."""

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from edgestt.decoding.ctc.alignment import CtcLogProbs
from edgestt.decoding.readings import Unit, letter_count, spoken_words, with_best_readings
from edgestt.results import Word

# How much worse than the first pass's words the decoder's may fit: natural logs, in all and for each letter.
# The decoder is the better listener, so this lets all through but text for which there is no sound.
_USUAL_ALLOWANCE = (15.0, 5.0)


@dataclass(frozen=True)
class Dispute:
    """A stretch in which the passes differ. Its frames reach over the agreed word, if any, on each side."""

    log_probs: CtcLogProbs
    first_pass: Sequence[Word]
    before: Sequence[Word]
    after: Sequence[Word]

    @property
    def is_whole_chunk(self) -> bool:
        return not (self.before or self.after)

    @property
    def inside(self) -> CtcLogProbs:
        start = self.before[0].end if self.before else self.log_probs.start_seconds
        stop = self.after[0].start if self.after else self.log_probs.stop_seconds
        return self.log_probs.between(start, stop)

    def log_prob(self, units: Sequence[Unit]) -> float:
        before, after = ([word.word for word in side] for side in (self.before, self.after))
        return self.log_probs.log_prob([*before, *spoken_words(units), *after])

    def fits(self, units: Sequence[Unit], allowance: float) -> bool:
        return self.log_prob(units) + allowance >= self.log_prob(units_as_heard(self.first_pass))

    def has_sound_for(self, units: Sequence[Unit]) -> bool:
        return self.fits(units, _usual_allowance(units))

    def without_invented_ending(self, units: list[Unit]) -> list[Unit]:
        """Words added at a chunk's end are judged alone, or they would pass on their neighbours' allowance."""
        if self.after or not units:
            return units
        best = max((units[:stop] for stop in range(len(units), 0, -1)), key=self.log_prob)
        is_invented = self.log_prob(best) > self.log_prob(units) + _usual_allowance(units[len(best) :])
        return best if is_invented else units

    def is_invented(self, units: Sequence[Unit]) -> bool:
        return letter_count(units) > letter_count(units_as_heard(self.first_pass)) and not self.has_sound_for(units)


@dataclass(frozen=True)
class _Span:
    """Some of the decoder's units, and the first pass's words in their place."""

    units: slice
    words: slice
    is_agreed: bool = False

    @property
    def is_one_agreed_word(self) -> bool:
        return self.is_agreed and self.words.stop - self.words.start == 1

    def through(self, last: "_Span") -> "_Span":
        return _Span(slice(self.units.start, last.units.stop), slice(self.words.start, last.words.stop))


@dataclass(frozen=True)
class Comparison:
    """Both passes' words for one chunk."""

    units: Sequence[Unit]
    first_pass: Sequence[Word]
    log_probs: CtcLogProbs

    def stretches(self) -> Iterator[tuple[list[Unit], Dispute | None]]:
        """The decoder's units in order, each run with its dispute, or with None where the passes agree."""
        spans: list[_Span] = []
        for span in self._spans():
            spans.append(span)
            if len(spans) >= 3 and self._agrees_by_chance(*spans[-3:]):
                spans[-3:] = [spans[-3].through(span)]
        for span in spans:
            if span.is_agreed:
                yield list(self.units[span.units]), None
            else:
                yield self._disputed(span)

    def _spans(self) -> Iterator[_Span]:
        plain = [unit.spoken[0] if unit.is_plain else None for unit in self.units]
        matcher = difflib.SequenceMatcher(a=plain, b=[word.word for word in self.first_pass], autojunk=False)
        for kind, first_unit, unit_stop, first_word, word_stop in matcher.get_opcodes():
            yield _Span(slice(first_unit, unit_stop), slice(first_word, word_stop), is_agreed=kind == "equal")

    def _disputed(self, span: _Span) -> tuple[list[Unit], Dispute]:
        before, after = self.first_pass[: span.words.start][-1:], self.first_pass[span.words.stop :][:1]
        start = before[0].start if before else self.log_probs.start_seconds
        stop = after[0].end if after else self.log_probs.stop_seconds
        dispute = Dispute(self.log_probs.between(start, stop), self.first_pass[span.words], before, after)
        return with_best_readings(self.units[span.units], dispute.log_prob), dispute

    def _agrees_by_chance(self, earlier: _Span, middle: _Span, later: _Span) -> bool:
        """Whether both passes have the middle word, but at different times, so that its neighbours are left no frames.

        So it is with the "in" of "engrossed in it", where the first pass has "in rosiness".
        """
        if not middle.is_one_agreed_word:
            return False
        if not any(dispute.is_invented(units) for units, dispute in map(self._disputed, (earlier, later))):
            return False
        units, dispute = self._disputed(earlier.through(later))
        return dispute.has_sound_for(units)


def _usual_allowance(units: Sequence[Unit]) -> float:
    allowed, per_letter = _USUAL_ALLOWANCE
    return allowed + per_letter * letter_count(units)


def units_as_heard(words: Sequence[Word]) -> list[Unit]:
    return [Unit.plain(word.word) for word in words]
