"""Contextual biasing of the decoder: hot words stand in its prompt, and their boosts are added to their tokens."""

import weakref
from dataclasses import dataclass

import numpy as np

from edgestt.decoding.attention.state import DecoderState, log_softmax
from edgestt.decoding.vocabulary import Vocabulary
from edgestt.text.tokenizer import Tokenizer

_LONGEST_PROMPT = 120  # Characters.
_LARGEST_BONUS = 9.0  # As a natural log. With much more, a hot word would be written wherever a word like it is said.
_MOST_TRIED = 3  # At one place in the text.
_RIVAL_TOKENS = 3


@dataclass(frozen=True)
class _Spelling:
    tokens: tuple[int, ...]
    bonus: float


class HotWordBiasing:
    """The hot words as tokens: as the user wrote them, and with a capital."""

    def __init__(self, vocabulary: Vocabulary, tokenizer: Tokenizer) -> None:
        hot_words = vocabulary.hot_words
        self._spellings = vocabulary.spellings
        self._by_boost = sorted((each for each in hot_words if each.boost > 0), key=lambda each: -each.boost)
        self._tokenizer = tokenizer
        self._favoured: list[_Spelling] = []
        self._shunned: dict[tuple[int, ...], list[_Spelling]] = {}  # By all their tokens but the last.
        for hot_word in hot_words:
            written = hot_word.written
            for form in dict.fromkeys([written, written[0].upper() + written[1:]]):
                spelling = _Spelling(tuple(tokenizer.encode(f" {form}")), min(hot_word.boost, _LARGEST_BONUS))
                if hot_word.boost > 0:
                    self._favoured.append(spelling)
                else:
                    self._shunned.setdefault(spelling.tokens[:-1], []).append(spelling)
        self._first_tokens = np.array([each.tokens[0] for each in self._favoured], int)
        self._bonuses = np.array([each.bonus for each in self._favoured], np.float32)
        self._shunned_lengths = {len(start) for start in self._shunned}

    def prompt(self, first_pass_text: str) -> list[int]:
        """As many as fit: first those that the first pass heard, and then by their boosts."""
        found = [hot_word for _, _, hot_word in self._spellings.find(first_pass_text.split()) if hot_word.boost > 0]
        found.sort(key=lambda each: -each.boost)
        names: list[str] = []
        for hot_word in dict.fromkeys([*found, *self._by_boost[:_LONGEST_PROMPT]]):
            if len(", ".join([*names, hot_word.written])) > _LONGEST_PROMPT:
                break
            names.append(hot_word.written)
        return self._tokenizer.prompt(names)

    def penalise(self, logits: np.ndarray, written: list[int]) -> None:
        """Lower each token that would complete a word with a negative boost."""
        for length in self._shunned_lengths:
            for spelling in self._shunned.get(tuple(written[len(written) - length :]), ()):
                logits[spelling.tokens[-1]] += spelling.bonus

    def better_than_likeliest(self, logits: np.ndarray, state: DecoderState) -> list[int] | None:
        """A hot word's tokens, if with its bonus it beats the decoder's own choice. `logits` follow `state`."""
        margins = logits[self._first_tokens] + self._bonuses - logits.max()
        hopeful = [self._favoured[at] for at in np.argsort(-margins)[:_MOST_TRIED] if margins[at] > 0]
        if not hopeful:
            return None
        first = log_softmax(logits)
        score, tokens = max((self._try(each.tokens, first, state) + each.bonus, each.tokens) for each in hopeful)
        if tokens == (logits.argmax(),):
            return None
        own_score, own_tokens = self._own_way(len(tokens) + _RIVAL_TOKENS, first, state)
        comes_later = self._tokenizer.decode(tokens).lower() in self._tokenizer.decode(own_tokens[1:]).lower()
        return list(tokens) if score > own_score and not comes_later else None

    def _try(self, tokens: tuple[int, ...], first: np.ndarray, state: DecoderState) -> float:
        """How likely the tokens are, with the decoder's choices after them. Those show whether it can go on."""
        logits, further = state.step(list(tokens))
        rows = [first, *log_softmax(logits)]
        spelled = sum(float(row[token]) for row, token in zip(rows, tokens, strict=False))
        return spelled + self._own_way(_RIVAL_TOKENS, rows[-1], further)[0]

    def _own_way(self, count: int, row: np.ndarray, state: DecoderState) -> tuple[float, list[int]]:
        """The decoder's next choices, and how likely they are."""
        total, tokens = float(row.max()), [int(row.argmax())]
        while len(tokens) < count and tokens[-1] != self._tokenizer.end:
            logits, state = state.step(tokens[-1:])
            row = log_softmax(logits[0])
            total += float(row.max())
            tokens.append(int(row.argmax()))
        return total, [token for token in tokens if token != self._tokenizer.end]


_made: weakref.WeakKeyDictionary[Vocabulary, HotWordBiasing] = weakref.WeakKeyDictionary()


def biasing_for(vocabulary: Vocabulary, tokenizer: Tokenizer) -> HotWordBiasing:
    """Made once, and kept for as long as the vocabulary is. A vocabulary serves one model."""
    if vocabulary not in _made:
        _made[vocabulary] = HotWordBiasing(vocabulary, tokenizer)
    return _made[vocabulary]
