"""Align the decoder's text to the CTC scores, which time its words and show what it has invented or dropped."""

import difflib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from edgestt.decoding.ctc.alignment import CtcLogProbs
from edgestt.decoding.readings import Unit, letter_count, spoken_words, units_of, with_best_readings
from edgestt.decoding.settings import DecodingSettings
from edgestt.results import Word
from edgestt.text.english import as_digits
from edgestt.text.punctuation import capitalised, closing_marks

# How much worse than the first pass's words the decoder's may fit: natural logs, in all and for each letter.
# The decoder is the better listener, so the usual allowance lets all through but text for which there is no sound.
ALLOWANCE = (15.0, 5.0)
_HOT_WORD_ALLOWANCE = (15.0, 3.0)
_LONE_WORD_ALLOWANCE = (4.0, 1.5)  # With no sentence around a word, the decoder is no better.
_REPEATED_WORD_ALLOWANCE = (4.0, 0.0)  # It copies its first guess, so the repeats tell nothing more.
DROPPED_WORDS = 3  # It may leave out fewer, as it does with a stammer.
SURE_CONFIDENCE = 0.7

# The decoder's text for a stretch alone, given the stretch and its first-pass words.
DecodeAgain = Callable[[CtcLogProbs, Sequence[Word]], str]


@dataclass(frozen=True)
class _Dispute:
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
        return self.log_prob(units) + allowance >= self.log_prob(_units_as_heard(self.first_pass))


class CtcVerification:
    def __init__(self, settings: DecodingSettings) -> None:
        self._vocabulary = settings.vocabulary

    def words(
        self, text: str, first_pass: Sequence[Word], log_probs: CtcLogProbs, decode_again: DecodeAgain
    ) -> list[Word]:
        """The final words for a chunk in which the decoder wrote `text` and the first pass had `first_pass`."""
        units = _with_digits(self._verified(text, first_pass, log_probs, decode_again))
        alignment = log_probs.align(spoken_words(units))
        if alignment is None:
            return list(first_pass)
        # Where several words were said for one that is written, the first has its text.
        written = [unit.written if at == 0 else "" for unit in units for at in range(len(unit.spoken))]
        return [replace(word, written=form) for word, form in zip(alignment.words(), written, strict=True)]

    def leaves_out(self, first_pass: Sequence[Word], log_probs: CtcLogProbs, text: str, word_count: int) -> bool:
        """Whether the text would fit better with the first pass's last words after it."""
        spoken = spoken_words(units_of(text, self._vocabulary.speller, log_probs.alphabet))
        last_words = [word.word for word in first_pass[-word_count:]]
        return log_probs.log_prob([*spoken, *last_words]) > log_probs.log_prob(spoken)

    def _verified(
        self, text: str, first_pass: Sequence[Word], log_probs: CtcLogProbs, decode_again: DecodeAgain | None
    ) -> list[Unit]:
        units = units_of(text, self._vocabulary.speller, log_probs.alphabet)
        plain = [unit.spoken[0] if unit.is_plain else None for unit in units]
        matcher = difflib.SequenceMatcher(a=plain, b=[word.word for word in first_pass], autojunk=False)
        verified = []
        for kind, first_unit, unit_stop, first_word, word_stop in matcher.get_opcodes():
            written = units[first_unit:unit_stop]
            if kind != "equal":
                before, after = first_pass[:first_word][-1:], first_pass[word_stop:][:1]
                start = before[0].start if before else log_probs.start_seconds
                stop = after[0].end if after else log_probs.stop_seconds
                dispute = _Dispute(log_probs.between(start, stop), first_pass[first_word:word_stop], before, after)
                written = self._settled(dispute, written, decode_again)
            verified += written
        return verified

    def _settled(self, dispute: _Dispute, written: list[Unit], decode_again: DecodeAgain | None) -> list[Unit]:
        written = with_best_readings(written, dispute.log_prob)
        heard = _units_as_heard(dispute.first_pass)
        sure = _units_as_heard([word for word in dispute.first_pass if self._is_sure(word)])
        allowance = self._strict_allowance(dispute, written, heard)
        if allowance is not None and not dispute.fits(written, allowance):
            return _punctuated_like(written, heard)

        has_dropped = len(sure) >= len(spoken_words(written)) + DROPPED_WORDS
        has_dropped &= letter_count(sure) > 1.5 * letter_count(written)
        has_invented = letter_count(written) > letter_count(heard) and not dispute.fits(
            written, ALLOWANCE[0] + ALLOWANCE[1] * letter_count(written)
        )
        if not (has_dropped or has_invented):
            return written
        if decode_again and sure:
            text = decode_again(dispute.inside, dispute.first_pass)
            return self._verified(text, dispute.first_pass, dispute.inside, decode_again=None)
        return _punctuated_like(written, sure)

    def _strict_allowance(self, dispute: _Dispute, written: list[Unit], heard: list[Unit]) -> float | None:
        """For the few cases in which the first pass is as good a listener as the decoder."""
        if not heard or not all(map(self._is_known, spoken_words(heard))):
            return None
        favour = self._boosts(heard) - self._boosts(written)
        said = spoken_words(written)
        if dispute.is_whole_chunk and len(said) > 1 and len({word.rstrip("s") for word in said}) == 1:
            allowed, per_letter = _REPEATED_WORD_ALLOWANCE
        elif dispute.is_whole_chunk and len(heard) == 1 and self._is_sure(dispute.first_pass[0]):
            allowed, per_letter = _LONE_WORD_ALLOWANCE
        elif favour > _HOT_WORD_ALLOWANCE[0]:
            allowed, per_letter = _HOT_WORD_ALLOWANCE
        else:
            return None
        return allowed - favour + per_letter * min(letter_count(written), letter_count(heard))

    def _is_sure(self, word: Word) -> bool:
        return word.confidence >= SURE_CONFIDENCE and self._is_known(word.word)

    def _is_known(self, word: str) -> bool:
        scorer = self._vocabulary.scorer
        return scorer is None or scorer.trie.index(word.encode()) > 0 or self._vocabulary.spellings.has_word(word)

    def _boosts(self, units: Sequence[Unit]) -> float:
        return sum(hot_word.boost for _, _, hot_word in self._vocabulary.spellings.find(spoken_words(units)))


def _units_as_heard(words: Sequence[Word]) -> list[Unit]:
    return [Unit.plain(word.word) for word in words]


def _punctuated_like(written: list[Unit], heard: list[Unit]) -> list[Unit]:
    """The first pass's words, with the capital and the closing marks of those that they replace."""
    units = list(heard)
    if written and units:
        if written[0].written[0].isupper():
            units[0] = replace(units[0], written=capitalised(units[0].written))
        units[-1] = replace(units[-1], written=units[-1].written + closing_marks(written[-1].written))
    return units


def _with_digits(units: list[Unit]) -> list[Unit]:
    """A run such as "to to to" becomes the digits that it sounds like."""
    spoken = spoken_words(units)
    digits = as_digits(spoken)
    if digits == spoken:
        return units
    return _punctuated_like(units, [Unit.plain(word) for word in digits])
