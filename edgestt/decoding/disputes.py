"""Compare the decoder's words with the first pass's, and find the stretches in which they differ."""

import difflib
from collections.abc import Sequence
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
class Stretch:
    """Some of the decoder's units, and where they lie in each pass's text. It has no dispute if the passes agree."""

    written: list[Unit]
    dispute: Dispute | None
    units: slice
    words: slice

    @property
    def is_one_agreed_word(self) -> bool:
        return self.dispute is None and len(self.written) == 1

    @property
    def is_invented(self) -> bool:
        return self.dispute is not None and self.dispute.is_invented(self.written)


@dataclass(frozen=True)
class Comparison:
    """Both passes' words for one chunk."""

    units: Sequence[Unit]
    first_pass: Sequence[Word]
    log_probs: CtcLogProbs

    def stretches(self) -> list[Stretch]:
        plain = [unit.spoken[0] if unit.is_plain else None for unit in self.units]
        matcher = difflib.SequenceMatcher(a=plain, b=[word.word for word in self.first_pass], autojunk=False)
        stretches = []
        for kind, first_unit, unit_stop, first_word, word_stop in matcher.get_opcodes():
            units, words = slice(first_unit, unit_stop), slice(first_word, word_stop)
            if kind == "equal":
                stretches.append(Stretch(written=list(self.units[units]), dispute=None, units=units, words=words))
                continue
            stretches.append(self._disputed(units, words))
            if len(stretches) >= 3 and (joined := self._joined_over_chance_agreement(*stretches[-3:])):
                stretches[-3:] = [joined]
        return stretches

    def _disputed(self, units: slice, words: slice) -> Stretch:
        before, after = self.first_pass[: words.start][-1:], self.first_pass[words.stop :][:1]
        start = before[0].start if before else self.log_probs.start_seconds
        stop = after[0].end if after else self.log_probs.stop_seconds
        dispute = Dispute(self.log_probs.between(start, stop), self.first_pass[words], before, after)
        written = with_best_readings(self.units[units], dispute.log_prob)
        return Stretch(written=written, dispute=dispute, units=units, words=words)

    def _joined_over_chance_agreement(self, earlier: Stretch, middle: Stretch, later: Stretch) -> Stretch | None:
        """All three as one, if both passes have the middle word at different times, leaving its neighbours no frames.

        So it is with the "in" of "engrossed in it", where the first pass has "in rosiness".
        """
        if not (middle.is_one_agreed_word and (earlier.is_invented or later.is_invented)):
            return None
        joined = self._disputed(
            units=slice(earlier.units.start, later.units.stop), words=slice(earlier.words.start, later.words.stop)
        )
        return joined if joined.dispute and joined.dispute.has_sound_for(joined.written) else None


def _usual_allowance(units: Sequence[Unit]) -> float:
    allowed, per_letter = _USUAL_ALLOWANCE
    return allowed + per_letter * letter_count(units)


def units_as_heard(words: Sequence[Word]) -> list[Unit]:
    return [Unit.plain(word.word) for word in words]
