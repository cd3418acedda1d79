"""How likely a decoder finds a given text."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edgestt.decoding.scoring import Text, WrittenWord
from edgestt.decoding.tokens.decoder import ROWS, NextTokens, TokenDecoder, Tokens
from edgestt.text.normalise import normalise

_MARKS = ',.?!;:"\u00bf\u00a1\u3001\u3002\uff01\uff0c\uff1f'
_ONLY_MARKS = re.compile(f" ?[{_MARKS}]+")
_MOST_MARKS = 2  # Between two words.
_LIKELY_TOKENS = 16
_FAMILIAR_SHARE = 0.25  # With no prompt, the rest of an expected name's cost is put down to its rarity.


@dataclass(frozen=True)
class TokenScorer:
    """The decoder chooses the capitals and the punctuation, and those cost nothing."""

    state: TokenDecoder
    familiar: frozenset[str] = frozenset()

    weight = 1.0

    @property
    def kind(self) -> str:
        return self.state.kind

    def word_log_probs(self, text: Text, floor: float = -math.inf, may_go_on: bool = False) -> np.ndarray:
        return self._read(text, floor, may_go_on)[0]

    def expecting(self, names: Sequence[str]) -> "TokenScorer":
        if prompted := self.state.expecting(names):
            return TokenScorer(prompted)
        return TokenScorer(self.state, familiar=frozenset(normalise(" ".join(names)).split()))

    def tokens_of(self, words: str) -> Tokens:
        """As the decoder would write them."""
        text = tuple(WrittenWord(word, (word,)) for word in words.split())
        return self._read(text, -math.inf, may_go_on=False)[1]

    def _read(self, text: Text, floor: float, may_go_on: bool) -> tuple[np.ndarray, Tokens]:
        tokenizer = self.state.tokenizer
        as_written = [tokenizer.encode(f" {word.written}") for word in text]
        log_probs, total, tokens = np.zeros(len(text) + 1), 0.0, Tokens()
        for at, word in enumerate(text):
            later = [*(token for each in as_written[at + 1 : at + ROWS] for token in each), *tokenizer.encode(".")]
            if len(tokens) + len(word.written.encode()) + 2 * _MOST_MARKS >= self.state.most_tokens:
                return np.full(len(text) + 1, -math.inf), ()
            tokens = self._with_marks(tokens, guesses=as_written[at] + later)
            share = _FAMILIAR_SHARE if self.familiar and normalise(word.written) in self.familiar else 1
            log_prob, tokens = self._word(tokens, word, later, (floor - total) / share)
            log_probs[at] = share * log_prob
            total += log_probs[at]
            if total < floor:
                return log_probs, tokens
        marked = self._with_marks(tokens, guesses=tokenizer.encode("."))
        if not may_go_on:
            log_probs[-1] = self.state.next_after(marked).log_prob(tokenizer.end)
        elif marked == tokens:
            log_probs[-1] = self._word_ends(self.state.next_after(tokens))
        return log_probs, marked

    def _with_marks(self, tokens: Tokens, guesses: list[int]) -> Tokens:
        for _ in range(_MOST_MARKS):
            (likeliest,) = self.state.next_after(tokens, guesses).likeliest(1)
            if not self._is_mark(likeliest):
                break
            tokens = (*tokens, likeliest)
        return tokens

    def _word(self, tokens: Tokens, whole: WrittenWord, later: list[int], floor: float) -> tuple[float, Tokens]:
        """In the spelling whose first token is likeliest; a figure also in words. That token counts in any case."""
        tokenizer, following = self.state.tokenizer, self.state.next_after(tokens)
        word = whole.written.strip(_MARKS) or whole.written
        may_join = not (word[0].isascii() and word[0].isalnum()) or bool(tokens and self._is_mark(tokens[-1]))
        forms = dict.fromkeys([word, word.lower(), word[0].upper() + word[1:], word.capitalize()])
        if any(map(str.isdigit, word)):
            forms |= dict.fromkeys([" ".join(whole.spoken), " ".join(whole.spoken).capitalize()])
        spellings = [tokenizer.encode(space + form) for space in ((" ", "") if may_join else (" ",)) for form in forms]
        first_log_probs = {each[0]: following.log_prob(each[0]) for each in spellings}
        first, *rest = max(spellings, key=lambda each: first_log_probs[each[0]])
        piece = tokenizer.pieces[first].lower()
        total = math.log(
            sum(math.exp(log) for each, log in first_log_probs.items() if tokenizer.pieces[each].lower() == piece)
        )
        tokens = (*tokens, first)
        for at, token in enumerate(rest):
            if total < floor:
                break
            total += self.state.next_after(tokens, rest[at:] + later).log_prob(token)
            tokens = (*tokens, token)
        return total, tokens

    def _word_ends(self, following: NextTokens) -> float:
        """The log-probability that no more letters follow at once."""
        pieces = self.state.tokenizer.pieces
        likely = following.likeliest(_LIKELY_TOKENS)
        longer = [token for token in likely if token < len(pieces) and pieces[token][:1].isalnum()]
        return math.log(max(1 - sum(math.exp(following.log_prob(token)) for token in longer), 1e-6))

    def _is_mark(self, token: int) -> bool:
        tokenizer = self.state.tokenizer
        return token != tokenizer.end and bool(_ONLY_MARKS.fullmatch(tokenizer.pieces[token].decode(errors="replace")))
