"""Spellings that sound the same."""

import re
from collections.abc import Sequence

from edgestt.text.normalise import without_accents

# Ways to spell one sound, in the order in which they are reduced. A T after an S is seldom sounded at a word's end.
_SAME_SOUNDS = (
    *(("ph", "f"), ("c(?=[eiy])|z", "s"), ("ck|qu|c(?!h)", "k"), ("'", ""), ("y", "i"), ("oa|ow\\b", "o")),
    *(("ee|ea|ie", "i"), ("ai|ei", "a"), (r"(?<=\w\w)e\b", ""), (r"s(t|ed)\b", "s"), (" ", ""), (r"(.)\1+", r"\1")),
)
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
