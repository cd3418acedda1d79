"""Contextual biasing of the decoder: hot words stand in its prompt, and their boosts are added to their tokens."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edgestt.decoding.attention.lookahead import LOOK_AHEAD_TOKENS, continuation, log_prob_with_continuation
from edgestt.decoding.attention.state import DecoderState, log_softmax
from edgestt.decoding.hotwords import HotWord
from edgestt.text.tokenizer import Tokenizer

_LONGEST_PROMPT = 120  # Characters.
_LARGEST_BONUS = 9.0  # As a natural log. With much more, a hot word would be written wherever a word like it is said.
_FULL_BONUS_LETTERS = 6  # A shorter word sounds like many others, so it gets a share of its boost.
_MOST_TRIED = 3  # At one place in the text.


@dataclass(frozen=True)
class _Spelling:
    tokens: tuple[int, ...]
    bonus: float


def _spellings(hot_word: HotWord, tokenizer: Tokenizer) -> list[_Spelling]:
    """As the user wrote it, and with a capital. One in capitals alone is also tried as a name."""
    written, bonus = hot_word.written, hot_word.boost
    if bonus > 0:
        bonus = min(bonus * min(1, len(written.encode()) / _FULL_BONUS_LETTERS), _LARGEST_BONUS)
    forms = dict.fromkeys([written, written.title() if written.isupper() else written[0].upper() + written[1:]])
    return [_Spelling(tuple(tokenizer.encode(f" {form}")), bonus) for form in forms]


class Penalties:
    """The hot words with a negative boost, as tokens."""

    def __init__(self, shunned: Sequence[HotWord], tokenizer: Tokenizer) -> None:
        self._shunned: dict[tuple[int, ...], list[_Spelling]] = {}  # By all their tokens but the last.
        for hot_word in shunned:
            for spelling in _spellings(hot_word, tokenizer):
                self._shunned.setdefault(spelling.tokens[:-1], []).append(spelling)
        self._shunned_lengths = {len(start) for start in self._shunned}

    def penalise(self, logits: np.ndarray, written: list[int]) -> None:
        """Lower each token that would complete a word with a negative boost."""
        for length in self._shunned_lengths:
            for spelling in self._shunned.get(tuple(written[len(written) - length :]), ()):
                logits[spelling.tokens[-1]] += spelling.bonus


class HotWordBiasing:
    """For one search, which favours the few hot words that may have been said."""

    def __init__(self, favoured: Sequence[HotWord], penalties: Penalties, tokenizer: Tokenizer) -> None:
        self.penalise = penalties.penalise
        self._hot_words = favoured
        self._tokenizer = tokenizer
        self._favoured = [spelling for hot_word in favoured for spelling in _spellings(hot_word, tokenizer)]
        self._first_tokens = np.array([each.tokens[0] for each in self._favoured], int)
        self._bonuses = np.array([each.bonus for each in self._favoured], np.float32)

    @property
    def favours_any(self) -> bool:
        return bool(self._favoured)

    def prompt(self) -> list[int]:
        """As many as fit. A word that is one token is familiar already, and in a prompt it starts loops."""
        names: list[str] = []
        for hot_word in self._hot_words:
            is_familiar = any(len(each.tokens) == 1 for each in _spellings(hot_word, self._tokenizer))
            if not is_familiar and len(", ".join([*names, hot_word.written])) <= _LONGEST_PROMPT:
                names.append(hot_word.written)
        return self._tokenizer.prompt(names)

    def better_than_likeliest(self, logits: np.ndarray, state: DecoderState) -> list[int] | None:
        """A hot word's tokens, if with its bonus it beats the decoder's own choice. `logits` follow `state`."""
        if not self._favoured:
            return None
        margins = logits[self._first_tokens] + self._bonuses - logits.max()
        hopeful = [self._favoured[at] for at in np.argsort(-margins)[:_MOST_TRIED] if margins[at] > 0]
        if not hopeful:
            return None
        first = log_softmax(logits)
        score, tokens = max(
            (log_prob_with_continuation(each.tokens, first, state) + each.bonus, each.tokens) for each in hopeful
        )
        if tokens == (logits.argmax(),):
            return None
        own_score, own_tokens = continuation(len(tokens) + LOOK_AHEAD_TOKENS, first, state)
        comes_later = self._tokenizer.decode(tokens).lower() in self._tokenizer.decode(own_tokens[1:]).lower()
        return list(tokens) if score > own_score and not comes_later else None
