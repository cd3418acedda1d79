"""Where words end in any script. In Chinese and Japanese, which have no spaces, each character counts as a word."""

import functools
import re
from typing import Any

from edgestt.text.languages import subtags
from edgestt.text.punctuation import UNSPACED

_WORD = rf"[{UNSPACED}][^\w\s]*|[^\s{UNSPACED}]+"
_SCRIPTS = {
    "Latin": re.compile("[A-Za-z\u00c0-\u024f]"),
    "Greek": re.compile("[\u0370-\u03ff]"),
    "Cyrillic": re.compile("[\u0400-\u04ff]"),
}
_IN_CYRILLIC = ("be", "bg", "mk", "ru", "uk")
# OpenCC's conversions, by the region or script in a tag for Chinese.
_CONVERSIONS = {"hans": "t2s", "cn": "t2s", "sg": "t2s", "tw": "s2tw", "hk": "s2hk", "mo": "s2hk", "hant": "s2t"}


def word_spans(text: str) -> list[tuple[int, int]]:
    """A word takes the punctuation that follows it."""
    return [match.span() for match in re.finditer(r"\S+" if text.isascii() else _WORD, text)]


def split_words(text: str) -> list[str]:
    return [text[start:stop] for start, stop in word_spans(text)]


@functools.cache
def _converter(conversion: str) -> Any:
    from opencc_purepy import OpenCC  # Its tables are large, and only Chinese needs them.

    return OpenCC(conversion)


def in_script_of(tag: str | None, text: str) -> str:
    """Whisper writes Chinese in either script, as it pleases. Each character keeps its place."""
    language, *details = subtags(tag or "")
    conversions = [_CONVERSIONS[detail] for detail in details if detail in _CONVERSIONS]
    if language != "zh" or not conversions:
        return text
    converter = _converter(conversions[0])
    converted = str(converter.convert(text))
    return converted if len(converted) == len(text) else "".join(converter.convert(each)[0] for each in text)


def scripts_in(text: str) -> frozenset[str]:
    """Of the three in which Europe's languages are written."""
    return frozenset(script for script, letters in _SCRIPTS.items() if letters.search(text))


def script_of(language: str) -> str:
    if language == "el":
        return "Greek"
    return "Cyrillic" if language in _IN_CYRILLIC else "Latin"
