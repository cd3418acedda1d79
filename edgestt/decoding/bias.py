"""The hot words' bias for any search over tokens. It follows their bytes, so it knows nothing of the tokenizer."""

import bisect
import math
from collections.abc import Sequence
from typing import NamedTuple

from edgestt.decoding.hotwords import HotWord

_LARGEST_BONUS = 9.0  # A natural log. With much more, a hot word would be written wherever a word like it is said.
_FULL_BONUS_BYTES = 6  # A shorter word sounds like many others, so it gets a share of its boost.
_FIRST_UNSPACED_BYTE = 0xE3  # In UTF-8, kana and Han begin with this or more.


class BiasState(NamedTuple):
    """`begun` are the text's endings that may become hot words. Those get an `advance`, which is taken back if not."""

    earned: float = 0.0
    advance: float = 0.0
    begun: tuple[bytes, ...] = ()
    is_within_word: bool = False

    @property
    def bonus(self) -> float:
        return self.earned + self.advance


def bonus_of(hot_word: HotWord) -> float:
    if hot_word.boost < 0:
        return hot_word.boost
    return min(hot_word.boost * min(1, len(hot_word.written.encode()) / _FULL_BONUS_BYTES), _LARGEST_BONUS)


def _continues_a_word(byte: int) -> bool:
    return chr(byte).isalnum() if byte < 0x80 else byte < _FIRST_UNSPACED_BYTE


class HotWordTrie:
    """It is a sorted list, in which the words with one beginning stand together. Capitals make no difference."""

    def __init__(self, hot_words: Sequence[HotWord]) -> None:
        self._bonuses: dict[bytes, float] = {}
        for hot_word in hot_words:
            written = hot_word.written
            for form in (written, written.lower(), written.title()):
                self._bonuses[form.encode().lower()] = bonus_of(hot_word)
        self._sorted = sorted(self._bonuses)

    def __bool__(self) -> bool:
        return bool(self._sorted)

    def after(self, state: BiasState, piece: bytes) -> BiasState:
        """An empty piece ends the text."""
        piece, earned = piece.lower(), state.earned
        begun = [each + piece for each in state.begun] if piece else []
        if not (piece and _continues_a_word(piece[0])):
            earned += next((self._bonuses[each] for each in state.begun if each in self._bonuses), 0)
        if not (piece and state.is_within_word and _continues_a_word(piece[0])):
            begun.append(piece.lstrip())
        advances = {each: advance for each in begun if (advance := self._advance(each)) is not None}
        return BiasState(
            earned=earned,
            advance=max(advances.values(), key=abs, default=0.0),
            begun=tuple(advances),
            is_within_word=bool(piece) and _continues_a_word(piece[-1]),
        )

    def _advance(self, beginning: bytes) -> float | None:
        """None if no hot word begins so. A rare word's first token is its least likely, so that gets the most."""
        at = bisect.bisect_left(self._sorted, beginning)
        if not beginning or at == len(self._sorted) or not self._sorted[at].startswith(beginning):
            return None
        word = self._sorted[at]
        if word == beginning:
            return self._bonuses[word]
        return max(0.0, self._bonuses[word]) * math.sqrt(len(beginning) / len(word))
