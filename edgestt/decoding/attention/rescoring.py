"""Rescoring: how likely the decoder finds a given text, whatever its capitals and punctuation."""

import math
import re
from collections.abc import Sequence

import numpy as np

from edgestt.decoding.attention.state import ROWS, DecoderState

_MOST_NAMES = 4
_PUNCTUATION = (b",", b".", b"?", b"!", b"-")


class Rescorer:
    """Scores texts for one chunk. Those that begin alike share the work. `names` go into the prompt."""

    def __init__(self, state: DecoderState, names: Sequence[str]) -> None:
        self._tokenizer = tokenizer = state.decoder.tokenizer
        self._most_tokens = state.decoder.most_tokens
        self._punctuation = [tokenizer.numbers[piece] for piece in _PUNCTUATION]
        self._prefix = [*tokenizer.prompt(names[:_MOST_NAMES]), *state.sot_sequence]
        self._cache: dict[tuple[int, ...], tuple[np.ndarray, DecoderState]] = {(): (np.empty(0), state)}

    def score(self, text: str, floor: float = -math.inf) -> float:
        """A natural log. The work stops once that is below the `floor`."""
        return self._score(text, floor, followers=[self._tokenizer.end, *self._punctuation])

    def opening_score(self, text: str, floor: float) -> float:
        """The same for a text that more words may follow. Its last word must be whole."""
        return self._score(text, floor, followers=self._word_boundaries())

    def ends_a_word(self, text: str) -> bool:
        """Whether the decoder would sooner end the text's last word than make it longer."""
        tokens = self._tokens(text)
        powers = self._powers(tokens, len(tokens))
        return bool(2 * powers[self._word_boundaries()].sum() >= powers.sum())

    def word_log_probs(self, text: str, part: str) -> list[float]:
        """For each of the text's words that is in this part of it, that of its least likely token."""
        tokens, words = self._tokens(text), _plain(text).lower().split()
        if len(tokens) > self._most_tokens:
            return [-math.inf]
        wanted = set(_plain(part).lower().split())
        by_word: dict[int, float] = {}
        word_number = -1
        for count in range(len(self._prefix), len(tokens)):
            word_number += self._tokenizer.pieces[tokens[count]].startswith(b" ")
            if words[word_number] in wanted:
                log_prob = self._share(self._powers(tokens, count), tokens[count])
                by_word[word_number] = min(log_prob, by_word.get(word_number, 0.0))
        return list(by_word.values())

    def _word_boundaries(self) -> np.ndarray:
        return np.append(self._tokenizer.word_starts, [self._tokenizer.end, *self._punctuation])

    def _score(self, text: str, floor: float, followers: list[int] | np.ndarray) -> float:
        tokens, total = self._tokens(text), 0.0
        if len(tokens) > self._most_tokens:
            return -math.inf
        for count in range(len(self._prefix), len(tokens)):
            total += self._share(self._powers(tokens, count), tokens[count])
            if total < floor:
                return total
        powers = self._powers(tokens, len(tokens))
        return total + _log(powers[followers].sum() / powers.sum())

    def _tokens(self, text: str) -> tuple[int, ...]:
        plain = _plain(text)
        own = self._tokenizer.encode(f" {plain[0].upper()}{plain[1:]}") if plain else []
        return (*self._prefix, *own)

    def _share(self, powers: np.ndarray, token: int) -> float:
        piece, numbers = self._tokenizer.pieces[token], self._tokenizer.numbers
        alike = {numbers[each] for each in (piece, piece.lower(), piece.title(), piece.upper()) if each in numbers}
        others = [each for each in self._punctuation if each != token]
        return _log(powers[list(alike)].sum() / max(powers.sum() - powers[others].sum(), powers[list(alike)].sum()))

    def _powers(self, tokens: tuple[int, ...], count: int) -> np.ndarray:
        """In proportion to the probabilities of what follows the first `count` tokens."""
        call, row = divmod(count - 1, ROWS)
        scores = self._after(tokens[: (call + 1) * ROWS])[0][row]
        return np.asarray(np.exp(scores - scores.max()), np.float64)

    def _after(self, tokens: tuple[int, ...]) -> tuple[np.ndarray, DecoderState]:
        if tokens not in self._cache:
            start = (len(tokens) - 1) // ROWS * ROWS
            self._cache[tokens] = self._after(tokens[:start])[1].step(list(tokens[start:]))
        return self._cache[tokens]


def _plain(text: str) -> str:
    return " ".join(re.sub(r"[,.?!;:](?!\S)", "", text.replace('"', "")).split())


def _log(share: float) -> float:
    return math.log(share) if share > 0 else -math.inf
