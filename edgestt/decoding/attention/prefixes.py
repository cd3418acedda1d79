"""What a decoder expects after each beginning of one chunk's text. The search and the scorer share this work."""

import collections
import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from edgestt.network.state import State
from edgestt.text.tokenizer import Tokenizer

ROWS = 4  # Tokens to a call. A board is bound by memory bandwidth, so these cost little more than one.
_RANGE = 16.0  # A natural log. All tokens so far below the likeliest count as equally unlikely.
_KEPT_STATES = 5

Tokens = tuple[int, ...]


class Decoder(Protocol):
    tokenizer: Tokenizer
    most_tokens: int
    is_allowed: np.ndarray

    def run(self, tokens: list[int], state: State) -> tuple[np.ndarray, State]: ...


def spare_rows(token_count: int) -> int:
    """How many more tokens the last call for so many has room for."""
    return -token_count % ROWS


@dataclass(frozen=True)
class NextTokens:
    """The tokens that may come next, by their numbers. With the barred ones', their probabilities add up to 1."""

    tokens: np.ndarray
    log_probs: np.ndarray
    is_allowed: np.ndarray

    @classmethod
    def of(cls, logits: np.ndarray, decoder: Decoder, keeps_all: bool) -> "NextTokens":
        highest = logits.max()
        is_kept = logits > (-math.inf if keeps_all else highest - _RANGE)
        is_kept[decoder.tokenizer.end] = True
        (tokens,) = is_kept.nonzero()
        lowered = logits[tokens] - highest
        return cls(tokens, lowered - math.log(np.exp(lowered).sum()), decoder.is_allowed[tokens])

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


def _shared_length(one: Tokens, other: Tokens) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (own, theirs) in pairs if own != theirs), min(len(one), len(other)))


class PrefixCache:
    def __init__(self, decoder: Decoder, empty_state: State) -> None:
        self.decoder = decoder
        self.empty_state = empty_state
        self._next: dict[Tokens, NextTokens] = {}
        self._last_logits: dict[Tokens, np.ndarray] = {}  # Most guesses are never asked about.
        self._states: collections.OrderedDict[Tokens, State] = collections.OrderedDict({(): empty_state})

    def next_after(self, tokens: Tokens, guesses: Sequence[int], keeps_all: bool = False) -> NextTokens:
        if tokens not in self._next:
            if tokens not in self._last_logits:
                self._run(tokens, guesses)
            self._next[tokens] = NextTokens.of(self._last_logits[tokens], self.decoder, keeps_all)
        return self._next[tokens]

    def _run(self, tokens: Tokens, guesses: Sequence[int]) -> None:
        """Calls always have the same shape, since a change of that is dear."""
        known, state = self._state_within(tokens[:-1])
        filling = (*guesses[:ROWS], *[self.decoder.tokenizer.end] * ROWS)
        filled = tokens + filling[: spare_rows(len(tokens) - known)]
        for start in range(known, len(filled), ROWS):
            logits, state = self.decoder.run(list(filled[start : start + ROWS]), state)
        self._last_logits = {filled[:count]: row for count, row in enumerate(logits, len(filled) - ROWS + 1)}
        self._states[filled] = state
        if len(self._states) > _KEPT_STATES:
            self._states.popitem(last=False)

    def _state_within(self, tokens: Tokens) -> tuple[int, State]:
        """The state after as many of these tokens as have been read before, and their count."""
        shared = {path: _shared_length(path, tokens) for path in self._states}
        path = max(reversed(shared), key=shared.__getitem__)
        self._states.move_to_end(path)
        return shared[path], replace(self._states[path].keeping(0, shared[path]), position=shared[path])
