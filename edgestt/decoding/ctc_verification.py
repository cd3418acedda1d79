"""Align the decoder's text to the CTC scores, which time its words and show what it has invented or dropped."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from edgestt.decoding.ctc.alignment import CtcLogProbs
from edgestt.decoding.digits import with_corrected_digit, with_recounted_digits
from edgestt.decoding.disputes import Comparison, Dispute, Stretch, units_as_heard
from edgestt.decoding.doubt import is_unsure
from edgestt.decoding.readings import Unit, letter_count, spoken_words, units_of
from edgestt.decoding.settings import DecodingSettings
from edgestt.results import Word
from edgestt.text.english import as_digits
from edgestt.text.numerals import number_words
from edgestt.text.punctuation import capitalised, closing_marks

# Stricter than a dispute's usual allowance: natural logs, in all and for each letter.
_HOT_WORD_ALLOWANCE = (15.0, 3.0)
_LONE_WORD_ALLOWANCE = (4.0, 1.5)  # With no sentence around a word, the decoder is no better.
_REPEATED_WORD_ALLOWANCE = (4.0, 0.0)  # It copies its first guess, so the repeats tell nothing more.
DROPPED_WORDS = 3  # It may leave out fewer, as it does with a stammer.
_FALSE_START_WORDS = 4
SURE_CONFIDENCE = 0.7

# The decoder's text for a stretch alone, given the stretch and its first-pass words.
DecodeAgain = Callable[[CtcLogProbs, Sequence[Word]], str]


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
        verified = []
        for stretch in Comparison(units, first_pass, log_probs).stretches():
            if stretch.dispute and not _is_false_start(stretch, first_pass):
                verified += self._settled(stretch.dispute, stretch.written, decode_again)
            else:
                verified += stretch.written
        return verified

    def _settled(self, dispute: Dispute, written: list[Unit], decode_again: DecodeAgain | None) -> list[Unit]:
        written = with_corrected_digit(dispute, written, self._vocabulary.speller)
        written = with_recounted_digits(dispute, written, self._vocabulary.speller)
        heard = units_as_heard(dispute.first_pass)
        sure = units_as_heard([word for word in dispute.first_pass if self._is_sure(word)])
        allowance = self._strict_allowance(dispute, written, heard)
        if allowance is not None and not dispute.fits(written, allowance):
            return _punctuated_like(written, heard)

        has_dropped = len(sure) >= len(spoken_words(written)) + DROPPED_WORDS
        has_dropped &= letter_count(sure) > 1.5 * letter_count(written)
        if not (has_dropped or dispute.is_invented(written)):
            return dispute.without_invented_ending(written)
        if decode_again and sure:
            text = decode_again(dispute.inside, dispute.first_pass)
            return self._verified(text, dispute.first_pass, dispute.inside, decode_again=None)
        return _punctuated_like(written, sure)

    def _strict_allowance(self, dispute: Dispute, written: list[Unit], heard: list[Unit]) -> float | None:
        """For the few cases in which the first pass is as good a listener as the decoder."""
        if not heard or not all(map(self._is_known, spoken_words(heard))):
            return None
        favour = self._boosts(heard) - self._boosts(written)
        said = spoken_words(written)
        if dispute.is_whole_chunk and len(said) > 1 and len({word.rstrip("s") for word in said}) == 1:
            allowed, per_letter = _REPEATED_WORD_ALLOWANCE
        elif dispute.is_whole_chunk and self._is_lone_word_case(said, dispute.first_pass):
            allowed, per_letter = _LONE_WORD_ALLOWANCE
        elif favour > _HOT_WORD_ALLOWANCE[0]:
            allowed, per_letter = _HOT_WORD_ALLOWANCE
        else:
            return None
        return allowed - favour + per_letter * min(letter_count(written), letter_count(heard))

    def _is_lone_word_case(self, said: Sequence[str], first_pass: Sequence[Word]) -> bool:
        """Whether either pass has one word alone, and the first is sure of what it heard."""
        if len(first_pass) == 1:
            return self._is_sure(first_pass[0])
        return len(said) == 1 and not is_unsure(first_pass)

    def _is_sure(self, word: Word) -> bool:
        return word.confidence >= SURE_CONFIDENCE and self._is_known(word.word)

    def _is_known(self, word: str) -> bool:
        scorer = self._vocabulary.scorer
        return scorer is None or scorer.trie.index(word.encode()) > 0 or self._vocabulary.spellings.has_word(word)

    def _boosts(self, units: Sequence[Unit]) -> float:
        return sum(hot_word.boost for _, _, hot_word in self._vocabulary.spellings.find(spoken_words(units)))


def _is_false_start(stretch: Stretch, first_pass: Sequence[Word]) -> bool:
    """Whether the decoder left out a few words that are said again at once, as in "we had, we had a problem"."""
    start, stop = stretch.words.start, stretch.words.stop
    if stretch.written or stop - start > _FALSE_START_WORDS:
        return False
    words = [word.word for word in first_pass]
    left_out = set(words[start:stop])
    nearby = {*words[:start][-_FALSE_START_WORDS:], *words[stop:][:_FALSE_START_WORDS]}
    goes_on = len(words) - stop >= _FALSE_START_WORDS
    may_be_digits = len(left_out) == 1 or bool(left_out & set(number_words("en")))
    return goes_on and left_out <= nearby and not may_be_digits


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
