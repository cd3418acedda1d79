"""Numbers in words, by Unicode's rules for each language."""

import functools
import re
from typing import Any

from edgestt.errors import ConfigError

_LONGEST = 12  # Digits. Longer numbers, and those with a leading zero, are read digit by digit.
_TYPICAL_NUMBER = 21
_SOFT_HYPHEN = "\xad"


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


@functools.cache
def _rule_set(language: str, purpose: str) -> str:
    """Unless it is told which to use, the library spells a number by every set of rules, and then chooses."""
    from unicode_rbnf import FormatPurpose

    return str(_rules(language).format_number(_TYPICAL_NUMBER, FormatPurpose[purpose]).text_ruleset)


@functools.lru_cache(maxsize=16_384)
def in_words(number: int, language: str, purpose: str = "CARDINAL") -> str:
    """`purpose` may also be ORDINAL or YEAR."""
    from unicode_rbnf.engine import RbnfError

    try:
        text = "".join(_rules(language).iter_format_number(number, _rule_set(language, purpose)))
    except RbnfError as error:
        raise ConfigError(f"no rule says {number} in the language {language!r}; write it in words") from error
    return re.sub("[-,]", " ", text.replace(_SOFT_HYPHEN, ""))


def digit_by_digit(digits: str, language: str) -> str:
    return " ".join(in_words(int(digit), language) for digit in digits)


def whole_number(digits: str, language: str) -> str:
    if digits[0] == "0" or len(digits) > _LONGEST:
        return digit_by_digit(digits, language)
    return in_words(int(digits), language)
