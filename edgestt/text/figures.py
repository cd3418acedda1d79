"""Write spoken numbers in digits, in any language that Unicode has rules for.

A run of number words is read as a sum, and becomes a figure only if the rules spell that number in the same letters.
So a time, a phone number or an ordinal stays in words, and is never written wrongly.
"""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence

from edgestt.text.numerals import decimal_word, has_rules, in_words, spellings

_MILLION = 10**6
_FIGURES = range(10, _MILLION)  # Other numbers read better in words.
_YEARS = range(1900, 2100)
_UNGROUPED = 10_000
_PARTS = (*range(101), *range(200, 1000, 100))
# Between them, their spellings hold the forms that number words take beside one another.
_INFLECTED = (
    *(*range(1, 10), 20, 80),
    *(100, 200, 300, 500, *range(101, 1000, 100)),
    *(2000, 5000, *range(1001, 11_000, 1000), *range(11_000, 22_000, 1000), *range(102_000, _MILLION, 100_000)),
    *(_MILLION, 2 * _MILLION, 1000 * _MILLION),
)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


class _NumberWords:
    """`values` has the parts from which numbers are summed. Those that only join others, such as "and", have 0."""

    def __init__(self, language: str) -> None:
        self._language = language
        self.values = {_letters(text): number for number in (1, 2) for text in spellings(number, language, "cardinal")}
        self.values |= {self._without_count(count, 1000): 1000 for count in (1, 2, 5)}
        self.values[self._without_count(1, 100)] = 100
        self.values[self._without_count(2, _MILLION)] = _MILLION
        for hundreds in range(100, 1000, 100):  # Some change their form when more follows.
            self.values[_letters(in_words(hundreds + 3, language)).removesuffix(_letters(in_words(3, language)))] = (
                hundreds
            )
        self.values |= {_letters(in_words(number, language)): number for number in _PARTS}
        point = "point" if language == "en" else _letters(decimal_word(language))
        within = (text.split()[1:-1] for number in (21, 31, 101) for text in spellings(number, language, "cardinal"))
        self.joiners = {*map(_letters, itertools.chain(*within)), point} - {*self.values, ""}
        others = (word for number in _INFLECTED for text in spellings(number, language, "") for word in text.split())
        self._other_words = {*map(_letters, others)} - self.joiners
        self._part = re.compile("|".join(sorted(filter(None, [*self.values, *self.joiners]), key=len, reverse=True)))

    def has(self, word: str) -> bool:
        letters = _letters(word)
        return bool(letters) and (letters in self._other_words or not self._part.sub("", letters))

    def number(self, text: str) -> int | None:
        letters = _letters(text)
        parts = [self.values.get(part, 0) for part in self._part.findall(letters)]
        large = rest = 0
        for part in parts:
            if part in (1000, _MILLION):
                large, rest = large + part * max(rest, 1), 0
            else:
                rest = rest * 100 if part == 100 and rest else rest + part
        if letters in map(_letters, spellings(large + rest, self._language, "cardinal")):
            return large + rest
        year = 100 * parts[0] + sum(parts[1:]) if parts else 0
        return year if year in _YEARS and letters in map(_letters, spellings(year, self._language, "year")) else None

    def _without_count(self, count: int, unit: int) -> str:
        letters = _letters(in_words(count * unit, self._language))
        counts = [_letters(each) for each in spellings(count, self._language, "cardinal")]
        return min((letters.removeprefix(each) for each in counts), key=len)


_number_words = functools.lru_cache(maxsize=8)(_NumberWords)


def figures_in(words: Sequence[str], language: str | None) -> Iterator[tuple[range, str]]:
    """Each run of written words that is a number from ten to a million, and its figure, with the marks around it."""
    if not language or not has_rules(language):
        return
    known = _number_words(language)
    for run in _runs(words, known):
        text = " ".join(words[at] for at in run)
        if figure := figure_of(text, language, _FIGURES):
            yield run, re.sub(r"\w.*\w", figure, text)


def figure_of(text: str, language: str | None, numbers: range = range(1000 * _MILLION)) -> str | None:
    """None unless the whole text is one number."""
    if not language or not has_rules(language):
        return None
    number = _number_words(language).number(text)
    if number is None or number not in numbers:
        return None
    return str(number) if number < _UNGROUPED else f"{number:,}".replace(",", "," if language == "en" else "\u202f")


def _runs(words: Sequence[str], known: _NumberWords) -> Iterator[range]:
    """A mark ends one. It neither begins nor ends with a word that only joins."""
    run: list[int] = []
    for at, word in enumerate([*words, ""]):
        if run and not (known.has(word) and word[0].isalpha() and words[at - 1][-1].isalpha()):
            if numbers := [each for each in run if _letters(words[each]) not in known.joiners]:
                yield range(numbers[0], numbers[-1] + 1)
            run = []
        if known.has(word):
            run.append(at)
