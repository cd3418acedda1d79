"""Give words the spelling that the user gave them."""

import collections
import functools
from collections.abc import Sequence
from dataclasses import replace

from edgestt.decoding.hotwords import HotWord
from edgestt.results import Word, splits_a_figure
from edgestt.text.punctuation import closing_marks, has_stop
from edgestt.text.scripts import split_words


def _spaced(reading: str) -> str:
    """With a space between its words, in any script."""
    return reading if reading.isascii() else " ".join(split_words(reading))


class Spellings:
    """Finds hot words among spoken words."""

    def __init__(self, hot_words: Sequence[HotWord]) -> None:
        self._by_reading = {_spaced(reading): each for each in hot_words for reading in each.readings}
        self._lengths = sorted({reading.count(" ") + 1 for reading in self._by_reading}, reverse=True)

    def find(self, spoken: Sequence[str]) -> list[tuple[int, int, HotWord]]:
        """Each one's first word and the one after its last. Of two that overlap, the earlier or longer counts."""
        found, start = [], 0
        while self._lengths and start < len(spoken):
            runs = (spoken[start : start + length] for length in self._lengths)
            run = next((each for each in runs if " ".join(each) in self._by_reading), None)
            if run:
                found.append((start, start + len(run), self._by_reading[" ".join(run)]))
            start += len(run) if run else 1
        return found

    def holding(self, word: str) -> list[HotWord]:
        """Those that have this spoken word among theirs."""
        return self._by_word.get(word, [])

    @functools.cached_property
    def _by_word(self) -> dict[str, list[HotWord]]:
        found = collections.defaultdict(list)
        for reading, hot_word in self._by_reading.items():
            for word in reading.split():
                found[word].append(hot_word)
        return found

    def applied(self, words: Sequence[Word]) -> tuple[Word, ...]:
        """Punctuation stays, and so does a sentence's capital."""
        spelled = list(words)
        for start, stop, hot_word in self.find([word.word for word in words]):
            if hot_word.boost <= 0 or splits_a_figure(words, start, stop):
                continue
            old = "".join(word.written for word in words[start:stop])
            new = hot_word.written
            before = "".join(word.written for word in words[:start])
            if new.islower() and old[0].isupper() and (not before or has_stop(before)):
                new = new[0].upper() + new[1:]
            if not has_stop(new):
                new += closing_marks(old)
            if old.startswith('"') and not new.startswith('"'):
                new = f'"{new}'
            spelled[start:stop] = [replace(word, written="") for word in words[start:stop]]
            spelled[start] = replace(words[start], written=new)
        return tuple(spelled)
