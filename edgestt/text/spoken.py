"""From written text to what may have been said: lower case, no punctuation, and numbers in words."""

import functools
import itertools
import logging
import re
from collections.abc import Iterator

from edgestt.text import english
from edgestt.text.alphabet import Alphabet
from edgestt.text.languages import language_of
from edgestt.text.normalise import normalise
from edgestt.text.numerals import decimals, has_rules, in_each_gender, in_words, whole_number
from edgestt.text.units import DEGREES

_DIGITS = re.compile("[0-9]+")
_COUNT = re.compile("[1-9][0-9]{0,2}")
_GROUPED_DIGITS = re.compile(
    r"(?P<minus>(?<![^\s(|\[])[-\u2212])?(?:[1-9][0-9]{0,2}(?:[.\u00a0\u202f][0-9]{3})+(?![0-9])|[0-9]+)"
    r"(?P<fraction>[.,][0-9]{1,2}(?![.,]?[0-9]))?"
    r"|(?<=[0-9])(?P<degrees> ?(?:[\u00b0\u00ba] ?[CF]\b|\u2103|\u00b0))"  # The look-alike ordinal sign needs its C.
)
_WRITTEN_WORD = re.compile(r"[$£€]\S+ (?:thousand|[mb]illion)\b\S*|[0-9]\S* [AaPp][Mm]\b\S*|\S+")
_MOST_READINGS = 24

_log = logging.getLogger(__name__)
_normalised = functools.lru_cache(maxsize=1024)(normalise)


def written_words(text: str) -> list[str]:
    """Split at spaces, but for the few pairs that are read together, such as "$5 million"."""
    return _WRITTEN_WORD.findall(text)


def _in_other_words(figure: re.Match[str], language: str) -> str:
    if figure["degrees"]:
        return DEGREES.get(language, "")
    fraction = figure["fraction"] or ""
    words = whole_number(re.sub("[^0-9]", "", figure[0].removesuffix(fraction)), language)
    if fraction:
        words += decimals(fraction[1:], language)
    if figure["minus"]:
        return in_words(-1, language).replace(in_words(1, language), words)
    return words


def _readings_in(language: str, figure: re.Match[str]) -> list[str]:
    usual = _in_other_words(figure, language)
    return [usual, *in_each_gender(int(figure[0]), language)] if _COUNT.fullmatch(figure[0]) else [usual]


class Speller:
    """Reads text aloud in one language. With an alphabet, it gives only readings that the alphabet can spell.

    If the language is not known, a figure stays as it is where the alphabet allows, and is else read in English.
    """

    def __init__(self, language: str | None, alphabet: Alphabet | None = None) -> None:
        self.language_tag = language
        self.language = language and language_of(language)
        self._alphabet = alphabet
        self._has_warned = False

    def parts(self, text: str, loose: bool = False) -> list[list[str]]:
        """The text in pieces, each with its readings. `loose` is for text that was written from speech."""
        parts, position = [], 0
        for match, readings in self._figures(text, loose):
            parts += [[text[position : match.start()]], [f" {each} " for each in dict.fromkeys(readings)]]
            position = match.end()
        return [*parts, [text[position:]]]

    def readings(self, text: str, loose: bool = False) -> list[str]:
        """Spoken forms of the whole text, the usual one first."""
        parts = [[_normalised(each) for each in readings] for readings in self.parts(text, loose)]
        choices = itertools.islice(itertools.product(*parts), _MOST_READINGS)
        return list(dict.fromkeys(" ".join(filter(None, choice)) for choice in choices))

    def usual_reading(self, text: str) -> str:
        return normalise("".join(readings[0] for readings in self.parts(text)))

    def _figures(self, text: str, loose: bool) -> Iterator[tuple[re.Match[str], list[str]]]:
        if self.language and self.language != "en":
            for match in _GROUPED_DIGITS.finditer(text):
                if has_rules(self.language):
                    yield match, self._spellable(_readings_in(self.language, match)) or [match[0]]
            return
        position = 0
        for match in english.FIGURE.finditer(text):
            yield from self._joints(text, position, match.start(), loose)
            position = match.end()
            readings = self._spellable(english.readings(match, loose))
            if self.language:
                yield match, readings or [match[0]]
            elif readings and not (_DIGITS.search(match[0]) and self._spellable([match[0]])):
                self._warn(match[0])
                yield match, readings
        yield from self._joints(text, position, len(text), loose)

    def _joints(self, text: str, start: int, stop: int, loose: bool) -> Iterator[tuple[re.Match[str], list[str]]]:
        if loose:
            for match in english.JOINT.finditer(text, start):
                if match.start() < stop:
                    yield match, english.JOINTS[match[0]]

    def _spellable(self, readings: list[str]) -> list[str]:
        if self._alphabet is None:
            return readings
        return [each for each in readings if self._alphabet.can_spell_somehow(_normalised(each))]

    def _warn(self, figure: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            _log.warning("the model states no language, so %r and its like are read in English; see --language", figure)
