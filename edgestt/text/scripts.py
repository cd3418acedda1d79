"""Where words end in any script. In Chinese and Japanese, which have no spaces, each character counts as a word."""

import re

from edgestt.results import UNSPACED

_WORD = re.compile(rf"[{UNSPACED}][^\w\s]*|[^\s{UNSPACED}]+")


def word_spans(text: str) -> list[tuple[int, int]]:
    """A word takes the punctuation that follows it."""
    return [match.span() for match in _WORD.finditer(text)]


def split_words(text: str) -> list[str]:
    return _WORD.findall(text)
