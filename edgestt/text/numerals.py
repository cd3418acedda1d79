"""Numbers in words, by Unicode's rules for each language."""

import functools
import re
from typing import Any

from edgestt.errors import ConfigError

_LONGEST = 12  # Digits. Longer numbers, and those with a leading zero, are read digit by digit.


@functools.cache
def _rules(language: str) -> Any:
    from unicode_rbnf import RbnfEngine  # It is slow to load, and most text has no digits.

    try:
        return RbnfEngine.for_language(language)
    except ValueError as error:
        raise ConfigError(
            f"no rules are known for numbers in the language {language!r}; write them in words"
        ) from error


@functools.cache
def has_rules(language: str) -> bool:
    try:
        return bool(in_words(1, language))
    except ConfigError:
        return False


@functools.lru_cache(maxsize=4096)
def in_words(number: int, language: str, purpose: str = "CARDINAL") -> str:
    """`purpose` may also be ORDINAL or YEAR."""
    from unicode_rbnf import FormatPurpose

    text: str = _rules(language).format_number(number, FormatPurpose[purpose]).text
    return re.sub("[-,]", " ", text)


def digit_by_digit(digits: str, language: str) -> str:
    return " ".join(in_words(int(digit), language) for digit in digits)


def whole_number(digits: str, language: str) -> str:
    if digits[0] == "0" or len(digits) > _LONGEST:
        return digit_by_digit(digits, language)
    return in_words(int(digits), language)
