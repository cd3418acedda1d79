"""Hot words from a request's `prompt`, which may be a list of terms or a few sentences."""

import itertools
import re

_LONGEST_TERM = 4  # Words.
_PARTING = re.compile(r"[,;:\n]\s+|[,;](?=\D)|\n|(?<=\w\w)[.!?](?:\s+|$)")


def _is_name(word: str) -> bool:
    return word != word.lower() and not re.fullmatch(r"I('\w+)?", word)


def prompt_terms(prompt: str) -> list[str]:
    """Each short item of a list; and of longer clauses, the names after the first word."""
    terms = []
    for words in (clause.split() for clause in _PARTING.split(prompt)):
        if len(words) <= _LONGEST_TERM:
            terms.append(" ".join(words))
        else:
            candidates = words[1:] if words[0].istitle() else words
            terms += [" ".join(run) for is_name, run in itertools.groupby(candidates, _is_name) if is_name]
    return [term for term in terms if term]
