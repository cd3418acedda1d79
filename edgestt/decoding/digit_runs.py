"""The decoder miscounts repeats in a number that is read digit by digit, as in 900-538. The CTC scores do not."""

import difflib
import re
from collections.abc import Callable, Iterator

from edgestt.decoding.disputes import Dispute
from edgestt.decoding.readings import Unit, with_best_readings

_DIGIT_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_SHORTEST_RUN = 6  # Digits.
_LEAST_GAIN = 10.0  # A natural log.


def with_recounted_digits(dispute: Dispute, written: list[Unit], units_of: Callable[[str], list[Unit]]) -> list[Unit]:
    """The decoder's units, with digits added or left out wherever the first pass's count fits the sound far better."""
    heard = _digits_heard(dispute)
    while heard:
        texts = _with_one_change(" ".join(unit.written for unit in written), heard)
        trials = [with_best_readings(units_of(text), dispute.log_prob) for text in texts]
        best = max(trials, key=dispute.log_prob, default=written)
        if dispute.log_prob(best) <= dispute.log_prob(written) + _LEAST_GAIN:
            break
        written = best
    return written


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
