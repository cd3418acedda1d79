"""Hot words from a request's `prompt`, which may be a list of terms or a few sentences."""

import itertools
import re
from collections.abc import Callable, Iterator

_LONGEST_TERM = 4  # Words.
_SENTENCE_END = re.compile(r"(?<=\w\w)[.!?\u2026]+(?:\s+|$)")
_PARTING = re.compile(r"[,;:\n]\s+|[,;](?=\D)|\n")


def _is_name(word: str) -> bool:
    return word != word.lower() and not re.fullmatch(r"I('\w+)?", word)


def _names(words: list[str]) -> Iterator[str]:
    return (" ".join(run) for is_name, run in itertools.groupby(words, _is_name) if is_name)


def prompt_terms(prompt: str, is_common_word: Callable[[str], bool]) -> Iterator[str]:
    """Each short item of a list, and the names in prose. A capital that only opens a sentence makes no name."""
    for sentence in _SENTENCE_END.split(prompt):
        for number, words in enumerate(filter(None, map(str.split, _PARTING.split(sentence)))):
            is_long_name = len(words) > 1 and all(map(_is_name, words))
            has_opening_capital = number == 0 and words[0][0].isupper() and not _is_name(words[0][1:])
            if has_opening_capital and not is_long_name and is_common_word(words[0]):
                yield from _names(words[1:])
            elif len(words) > _LONGEST_TERM:
                yield from _names(words)
            else:
                yield " ".join(words)
