"""Numbers in words, by Unicode's rules for each language."""

import contextlib
import functools
import re
from typing import Any

from edgestt.errors import ConfigError

_LONGEST = 12  # Digits. Longer numbers, and those with a leading zero, are read digit by digit.
_KEPT_LANGUAGES = 64  # A server's clients can make up any number of tags.
_TYPICAL_NUMBER = 21
_GENDERED = re.compile("spellout-cardinal-(feminine|masculine|neuter|common|reale|[mnrs])")
_SOFT_HYPHEN = "\xad"


@functools.lru_cache(maxsize=_KEPT_LANGUAGES)
def _rules(language: str) -> Any:
    from unicode_rbnf import RbnfEngine  # It is slow to load, and most text has no digits.

    try:
        return RbnfEngine.for_language(language)
    except ValueError as error:
        raise ConfigError(
            f"no rules are known for numbers in the language {language!r}; write them in words"
        ) from error


@functools.lru_cache(maxsize=_KEPT_LANGUAGES)
def has_rules(language: str) -> bool:
    try:
        return bool(in_words(1, language))
    except ConfigError:
        return False


@functools.lru_cache(maxsize=_KEPT_LANGUAGES)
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
    return _plain(text)


def spellings(number: int, language: str, kind: str) -> set[str]:
    """In every gender and case, by the sets of rules whose names hold this word."""
    from unicode_rbnf.engine import RbnfError

    texts = set()
    for name in _rules(language).rulesets:
        if name.startswith("spellout") and kind in name.replace("numbering", "cardinal").replace(
            "cardinal-year", "year"
        ):
            with contextlib.suppress(RbnfError, RecursionError):
                texts.add(_plain("".join(_rules(language).iter_format_number(number, name))))
    return texts


def in_each_gender(number: int, language: str) -> list[str]:
    """Such as "un" and "una". German's "einen" and its like count too."""
    rules = _rules(language)
    return [_plain("".join(rules.iter_format_number(number, name))) for name in _gendered_rule_sets(language)]


@functools.lru_cache(maxsize=_KEPT_LANGUAGES)
def _gendered_rule_sets(language: str) -> list[str]:
    return [name for name in _rules(language).rulesets if _GENDERED.fullmatch(name)]


def _plain(text: str) -> str:
    return re.sub("[-,]", " ", text.replace(_SOFT_HYPHEN, ""))


def digit_by_digit(digits: str, language: str) -> str:
    return " ".join(in_words(int(digit), language) for digit in digits)


def whole_number(digits: str, language: str) -> str:
    if digits[0] == "0" or len(digits) > _LONGEST:
        return digit_by_digit(digits, language)
    return in_words(int(digits), language)


@functools.lru_cache(maxsize=_KEPT_LANGUAGES)
def decimal_word(language: str) -> str:
    """With any spaces around it. It is what stands between the digits of 3.7."""
    from unicode_rbnf.engine import RbnfError

    try:
        text = "".join(_rules(language).iter_format_number(3.7, _rule_set(language, "CARDINAL")))
    except RbnfError:
        return " "
    found = re.fullmatch(f"{in_words(3, language)}(.+){in_words(7, language)}", text.replace(_SOFT_HYPHEN, ""))
    return found[1] if found else " "


def decimals(digits: str, language: str) -> str:
    return decimal_word(language) + digit_by_digit(digits, language)


@functools.lru_cache(maxsize=_KEPT_LANGUAGES)
def number_words(language: str | None) -> dict[str, int]:
    """The numbers from three to a hundred that are one word. "One" and "two" often sound like other words."""
    if not language or not has_rules(language):
        return {}
    return {word: number for number in range(3, 101) if " " not in (word := in_words(number, language).lower())}
