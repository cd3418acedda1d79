"""Texts that differ from a listed sentence in one place. They need not be listed, and it must beat them too."""

import difflib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from edgestt.decoding.phrases.sounds import sound_alike

_PREFIX_LETTERS = 2


@dataclass(frozen=True)
class Substitution:
    """The sentence with one word as a pass heard it. That `has_prefix` if it is like "unlock" for "lock"."""

    words: tuple[str, ...]
    has_prefix: bool


def is_slight(own: Sequence[str], heard: Sequence[str]) -> bool:
    """Whether nothing was heard that competes with these listed words: a gap, a respelling, or a plural."""
    letters, heard_letters = "".join(own), "".join(heard)
    is_article = len(letters) == 1 and letters.isascii() and len(heard) == 1
    return not heard or is_article or letters.rstrip("s") == heard_letters.rstrip("s") or sound_alike(own, heard)


def substitutions(spoken: tuple[str, ...], heard: Sequence[str]) -> Iterator[Substitution]:
    changes = difflib.SequenceMatcher(a=spoken, b=heard, autojunk=False).get_opcodes()
    for kind, start, stop, heard_start, heard_stop in changes:
        own, theirs = spoken[start:stop], heard[heard_start:heard_stop]
        if kind == "replace" and len(own) == len(theirs) == 1 and not is_slight(own, theirs):
            has_prefix = theirs[0][_PREFIX_LETTERS:].endswith(own[0])
            yield Substitution((*spoken[:start], *theirs, *spoken[stop:]), has_prefix)


def with_like_numbers(spoken: Sequence[str], numbers: Collection[str]) -> list[tuple[str, ...]]:
    """The words with each number in turn changed to one that begins alike, as "fifteen" and "fifty" do.

    Only a number's last word is changed, since "fifteen five" and "quatorze vingts" are no numbers.
    """
    following = [*spoken[1:], ""]
    return [
        (*spoken[:at], other, *spoken[at + 1 :])
        for at, word in enumerate(spoken)
        if word in numbers and not {following[at], following[at].rstrip("s")} & set(numbers)
        for other in sorted(numbers)
        if other != word and other[:3] == word[:3] and abs(len(other) - len(word)) <= 2
    ]
