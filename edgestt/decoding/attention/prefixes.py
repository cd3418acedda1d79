"""What a decoder expects after each beginning of one chunk's text. The search and the scorer share this work."""

import collections
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from edgestt.decoding.tokens.decoder import ROWS, NextTokens, Tokens
from edgestt.network.state import State
from edgestt.text.tokenizer import Tokenizer

_KEPT_STATES = 5


class Decoder(Protocol):
    tokenizer: Tokenizer
    most_tokens: int
    is_allowed: np.ndarray

    def run(self, tokens: list[int], state: State) -> tuple[np.ndarray, State]: ...


def spare_rows(token_count: int) -> int:
    """How many more tokens the last call for so many has room for."""
    return -token_count % ROWS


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
            self._next[tokens] = NextTokens.of(
                self._last_logits[tokens], self.decoder.tokenizer.end, self.decoder.is_allowed, keeps_all
            )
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
