"""What a decoder expects after any beginning of a chunk's text."""

import ctypes
import math
from collections.abc import Sequence
from ctypes import c_float, c_uint32, c_void_p
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from edgestt import core
from edgestt.errors import ModelError
from edgestt.text.tokenizer import BytePairs

ROWS = 4  # To a call of a network. A board is bound by memory bandwidth, so these cost little more than one.
MOST_LIKELIEST = 32
_MOST_TOKENS = 1 << 16  # Their numbers are kept in 16 bits.
_SPARE_FLOATS = 32
_RANGE = 16.0  # A natural log. All tokens so far below the likeliest count as equally unlikely.

Tokens = tuple[int, ...]


class _Likely(ctypes.Structure):
    _fields_ = [
        *((name, c_void_p) for name in ("tokens", "log_probs", "best")),
        *((name, c_uint32) for name in ("count", "best_count")),
        ("allowed_probability", c_float),
    ]


@dataclass(frozen=True)
class NextTokens:
    """The tokens that may come next, by their numbers. With the barred ones', their probabilities add up to 1.

    `allowed_log_prob` is that it writes text, and not a note such as "[MUSIC]".
    """

    tokens: np.ndarray
    log_probs: np.ndarray
    allowed_log_prob: float
    _best: list[int]

    @classmethod
    def of(cls, logits: np.ndarray, end: int, is_allowed: np.ndarray, keeps_all: bool = False) -> "NextTokens":
        logits, count = np.ascontiguousarray(logits, np.float32), min(len(logits), len(is_allowed))
        if count > _MOST_TOKENS:
            raise ModelError(f"the decoder has {count:,} tokens; at most {_MOST_TOKENS:,} are supported")
        tokens, best = np.empty(count, np.uint16), np.empty(MOST_LIKELIEST, np.int32)
        log_probs = np.empty(2 * count + _SPARE_FLOATS, np.float32)
        likely = _Likely(core.address(tokens), core.address(log_probs), core.address(best))
        find = core.function("likely_tokens", None, c_void_p, c_void_p, c_uint32, c_uint32, c_float, c_uint32, c_void_p)
        kept_range = math.inf if keeps_all else _RANGE
        find(
            core.address(logits), core.address(is_allowed), count, end, kept_range, len(best), ctypes.addressof(likely)
        )
        return cls(
            tokens[: likely.count].copy(),
            log_probs[: likely.count].copy(),
            math.log(max(likely.allowed_probability, math.exp(-_RANGE))),
            tokens[best[: likely.best_count]].tolist(),
        )

    def likeliest(self, count: int) -> list[int]:
        """Of the allowed tokens, in order, and at most MOST_LIKELIEST."""
        return self._best[:count]

    def raw_log_prob(self, token: int) -> float:
        at = self.tokens.searchsorted(np.uint16(token))  # With a wider number, all would be widened first.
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
