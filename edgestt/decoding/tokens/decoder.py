"""What a decoder expects after any beginning of a chunk's text."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from edgestt.text.tokenizer import BytePairs

ROWS = 4  # To a call of a network. A board is bound by memory bandwidth, so these cost little more than one.
_RANGE = 16.0  # A natural log. All tokens so far below the likeliest count as equally unlikely.

Tokens = tuple[int, ...]


@dataclass(frozen=True)
class NextTokens:
    """The tokens that may come next, by their numbers. With the barred ones', their probabilities add up to 1."""

    tokens: np.ndarray
    log_probs: np.ndarray
    is_allowed: np.ndarray

    @classmethod
    def of(cls, logits: np.ndarray, end: int, is_allowed: np.ndarray, keeps_all: bool = False) -> "NextTokens":
        highest = logits.max()
        is_kept = logits > (-math.inf if keeps_all else highest - _RANGE)
        is_kept[end] = True
        (tokens,) = is_kept.nonzero()
        lowered = logits[tokens] - highest
        return cls(tokens, lowered - math.log(np.exp(lowered).sum()), is_allowed[tokens])

    @functools.cached_property
    def allowed_log_prob(self) -> float:
        """That it writes text, and not a note such as "[MUSIC]"."""
        return math.log(max(np.exp(self.log_probs[self.is_allowed]).sum(), math.exp(-_RANGE)))

    def likeliest(self, count: int) -> list[int]:
        """Of the allowed tokens, in order."""
        costs = np.where(self.is_allowed, -self.log_probs, np.inf)
        best = costs.argpartition(count)[:count] if count < len(costs) else np.arange(len(costs))
        return [int(self.tokens[at]) for at in sorted(best, key=costs.__getitem__) if self.is_allowed[at]]

    def raw_log_prob(self, token: int) -> float:
        at = self.tokens.searchsorted(token)
        return (
            max(float(self.log_probs[at]), -2 * _RANGE)
            if at < len(self.tokens) and self.tokens[at] == token
            else -_RANGE - 2
        )

    def log_prob(self, token: int) -> float:
        """Among the allowed tokens."""
        return self.raw_log_prob(token) - self.allowed_log_prob


class TokenDecoder(Protocol):
    """A decoder that has heard one chunk, and has written its `opening`. `kind` names it in a classifier's features."""

    @property
    def kind(self) -> str: ...

    @property
    def tokenizer(self) -> BytePairs: ...

    @property
    def opening(self) -> Tokens: ...

    @property
    def most_tokens(self) -> int: ...

    @property
    def may_loop(self) -> bool:
        """Whether it can write the same words again without their being said again."""

    def next_after(self, tokens: Tokens, guesses: Sequence[int] = ()) -> NextTokens:
        """If the `guesses` of what follows are right, the next few questions may cost less."""

    def expecting(self, names: Sequence[str]) -> "TokenDecoder | None":
        """One with these names in its prompt, if it takes a prompt."""
