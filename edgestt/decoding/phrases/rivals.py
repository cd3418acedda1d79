"""Texts that differ from a listed sentence in one place. They need not be listed, and it must beat them too."""

import difflib
import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from edgestt.decoding.attention.rescoring import Rescorer
from edgestt.decoding.phrases.candidates import Candidate
from edgestt.decoding.phrases.sounds import is_slight

# By how much, as a natural log, a sentence may lose to itself with one word as either pass heard it.
SUBSTITUTION_MARGIN = 5.0
_SUBSTITUTION_WORDS = 7  # That holds up to this length. In a longer one, a misheard word is likelier than a near miss.
_PREFIX_LETTERS = 2


@dataclass(frozen=True)
class Substitution:
    """The sentence with one word as a pass heard it. That `has_prefix` if it is like "unlock" for "lock"."""

    words: tuple[str, ...]
    has_prefix: bool


@dataclass(frozen=True)
class RivalScorer:
    """Scores one utterance's texts with both passes. `numbers` are the language's number words."""

    rescorer: Rescorer
    ctc_weight: float
    numbers: Mapping[str, int]

    def number_lead(self, best: Candidate) -> float:
        scores = [self._score(words, best) for words in with_like_numbers(best.spoken, self.numbers)]
        return self._score(best.spoken, best) - max(scores) if scores else math.inf

    def beats_substitutions(self, best: Candidate, heard_texts: Iterable[Sequence[str]]) -> bool:
        """In noise a pass's text is poor as a whole, and may still have the one word right that matters."""
        is_short = len(best.listed_words) <= _SUBSTITUTION_WORDS
        for rival in dict.fromkeys(each for heard in heard_texts for each in substitutions(best.spoken, heard)):
            if rival.has_prefix and best.alignment.log_probs.log_prob(rival.words) > best.alignment.log_prob:
                return False
            if is_short and self._score(rival.words, best) > self._score(best.spoken, best) + SUBSTITUTION_MARGIN:
                return False
        return True

    def _score(self, words: Sequence[str], best: Candidate) -> float:
        """The decoder judges numbers in figures, as it would write them."""
        score = self.rescorer.score(" ".join(str(self.numbers.get(word, word)) for word in words))
        return score + self.ctc_weight * best.alignment.log_probs.log_prob(words) if self.ctc_weight else score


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
