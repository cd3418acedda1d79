"""Correct the digits of the decoder's long numbers by the CTC scores."""

import difflib
import re
import string
from collections.abc import Iterator

from edgestt.decoding.disputes import Dispute
from edgestt.decoding.readings import Unit, units_of, with_best_readings
from edgestt.text.spoken import Speller

_LONG_FIGURE = re.compile(r"\d,\d{3}")
_WRONG_DIGIT = 40.0  # What another digit must gain. Fifteen for fifty gains less, and there the decoder knows better.
# Every dispute reads these, and `digit_by_digit` is slow to load.
_DIGIT_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_SHORTEST_RUN = 6  # Digits.
_LEAST_GAIN = 10.0  # A natural log.


def with_corrected_digit(dispute: Dispute, written: list[Unit], speller: Speller) -> list[Unit]:
    """In a long figure the decoder may write a digit for which there is no sound, as in 8,995,970 for 8,095,970."""
    figures = [at for at, unit in enumerate(written) if _LONG_FIGURE.search(unit.written)]
    if len(figures) != 1 or dispute.fits(written, _WRONG_DIGIT):
        return written
    (at,) = figures
    trials = [
        [*written[:at], *units_of(text, speller, dispute.log_probs.alphabet), *written[at + 1 :]]
        for text in _with_another_digit(written[at].written)
    ]
    best = max(trials, key=dispute.log_prob)
    is_plain_gain = dispute.log_prob(best) > dispute.log_prob(written) + _WRONG_DIGIT
    return best if is_plain_gain and dispute.fits(best, _WRONG_DIGIT / 2) else written


def _with_another_digit(text: str) -> Iterator[str]:
    for digit in re.finditer(r"\d", text):
        for other in string.digits:
            yield text[: digit.start()] + other + text[digit.end() :]


def with_recounted_digits(dispute: Dispute, written: list[Unit], speller: Speller) -> list[Unit]:
    """The decoder miscounts repeats in a number that is read digit by digit, as in 900-538.

    Digits are added or left out wherever the first pass's count fits the sound far better.
    """
    heard, alphabet = _digits_heard(dispute), dispute.log_probs.alphabet
    if not heard:
        return written
    while True:
        texts = _with_one_change(" ".join(unit.written for unit in written), heard)
        trials = [with_best_readings(units_of(text, speller, alphabet), dispute.log_prob) for text in texts]
        best = max(trials, key=dispute.log_prob, default=written)
        if dispute.log_prob(best) <= dispute.log_prob(written) + _LEAST_GAIN:
            return written
        written = best


def _digits_heard(dispute: Dispute) -> str:
    """Only if they are one long run. A word such as "hundred" or "double" among them would stand for more digits."""
    words = [word.word for word in dispute.first_pass]
    digits = "".join(str(_DIGIT_WORDS.index(word)) if word in _DIGIT_WORDS else " " for word in words).strip()
    return digits if digits.isdigit() and len(digits) >= _SHORTEST_RUN else ""


def _with_one_change(text: str, heard: str) -> Iterator[str]:
    """None is before the first digit, where "on" may be heard as "one"."""
    own = list(re.finditer(r"\d", text))
    matcher = difflib.SequenceMatcher(a=[digit[0] for digit in own], b=heard, autojunk=False)
    for kind, start, stop, heard_start, heard_stop in matcher.get_opcodes():
        if kind in ("insert", "delete") and start > 0:
            yield text[: own[start - 1].end()] + heard[heard_start:heard_stop] + text[own[stop - 1].end() :]
