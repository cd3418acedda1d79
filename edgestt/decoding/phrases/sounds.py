"""Differences between two texts that tell nothing: spellings of the same sounds, articles and plurals."""

import re
from collections.abc import Sequence

from edgestt.text.normalise import without_accents

# Ways to spell one sound, in the order in which they are reduced. A T after an S is seldom sounded at a word's end,
# and many accents sound no R there, so that "tuner" is "tuna".
_SAME_SOUNDS = (
    *(("ph", "f"), ("c(?=[eiy])|z", "s"), ("ck|qu|c(?!h)", "k"), ("'", ""), ("y", "i"), ("oa|ow\\b", "o")),
    *((r"(?<=\w\w[^\Waeiou])[aeo]r\b", "a"), ("ee|ea|ie", "i"), ("ai|ei", "a"), (r"(?<=\w\w)e\b", "")),
    *((r"s(t|ed)\b", "s"), (" ", ""), (r"(.)\1+", r"\1")),
)
_ARTICLES = {"a", "an", "the", "and"}  # Unstressed, "and" sounds like the others.
_SHORTEST_RESPELLED = 3  # "On" is not "one".
_DOUBLED_LETTER = re.compile(r"([bdglmnpt])\1")  # "Ad" is "add", but "of" is not "off".


def as_sounded(words: Sequence[str]) -> str:
    text = without_accents(" ".join(words))
    for spelling, sound in _SAME_SOUNDS:
        text = re.sub(spelling, sound, text)
    return text


def sound_alike(words: Sequence[str], others: Sequence[str]) -> bool:
    own, theirs = (_DOUBLED_LETTER.sub(r"\1", without_accents("".join(each))) for each in (words, others))
    return own == theirs or (
        min(len(own), len(theirs)) >= _SHORTEST_RESPELLED and as_sounded(words) == as_sounded(others)
    )


def is_slight(words: Sequence[str], others: Sequence[str]) -> bool:
    is_plural = bool(words and others) and "".join(words).removesuffix("s") == "".join(others).removesuffix("s")
    return is_plural or {*words, *others} <= _ARTICLES or sound_alike(words, others)
