"""English words that change what a command does, and that sound much like another such word."""

import functools
from collections.abc import Collection

from edgestt.text.numerals import in_words

_OPPOSITES = [
    *("on off", "up down", "open close", "open closed", "start stop", "left right", "yes no", "in out"),
    *("lock unlock", "locked unlocked", "mute unmute", "pause unpause", "arm disarm", "enable disable"),
    *("activate deactivate", "connect disconnect", "increase decrease", "higher lower", "raise lower", "am pm"),
    *("upstairs downstairs", "inside outside", "indoor outdoor", "thirteen thirty", "fourteen forty", "fifteen fifty"),
    *("sixteen sixty", "seventeen seventy", "eighteen eighty", "nineteen ninety"),
]
_NEGATIONS = {"not", "don't", "never"}
_PAIRS = [each.split() for each in _OPPOSITES]


def opposites(word: str) -> list[str]:
    return [other for pair in _PAIRS if word in pair for other in pair if other != word]


@functools.cache
def _numbers() -> set[str]:
    return {in_words(number, "en") for number in (*range(20), *range(20, 100, 10))} | {"hundred", "thousand"}


def is_number(word: str) -> bool:
    return word in _numbers()


def differ_in_meaning(some: Collection[str], others: Collection[str]) -> bool:
    """Whether putting some words in the place of others gives the opposite, or another number."""
    numbers = _numbers()
    return (
        any(other in others for word in some for other in opposites(word))
        or bool(_NEGATIONS & (set(some) ^ set(others)))
        or bool(numbers & set(some) and numbers & set(others) and numbers & (set(some) ^ set(others)))
    )
