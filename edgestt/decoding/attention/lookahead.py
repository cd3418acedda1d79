"""Look a few tokens ahead, where the likeliest token may lead greedy search astray."""

import math
from collections.abc import Sequence

import numpy as np

from edgestt.decoding.attention.state import DecoderState, log_softmax

_UNSURE_LOG_PROB = math.log(0.4)
_RIVAL_RANGE = 1.5  # A natural log, below the likeliest token's.
_MOST_OPENINGS = 3
LOOK_AHEAD_TOKENS = 3


def continuation(count: int, log_probs: np.ndarray, state: DecoderState) -> tuple[float, list[int]]:
    """The decoder's next choices, and how likely they are. `log_probs` follow `state`."""
    end = state.decoder.tokenizer.end
    total, tokens = float(log_probs.max()), [int(log_probs.argmax())]
    while len(tokens) < count and tokens[-1] != end:
        logits, state = state.step(tokens[-1:])
        log_probs = log_softmax(logits[0])
        total += float(log_probs.max())
        tokens.append(int(log_probs.argmax()))
    return total, [token for token in tokens if token != end]


def log_prob_with_continuation(tokens: Sequence[int], log_probs: np.ndarray, state: DecoderState) -> float:
    """That of the tokens, with the decoder's choices after them. Those show whether it can go on."""
    logits, further = state.step(list(tokens))
    rows = [log_probs, *log_softmax(logits)]
    own = sum(float(row[token]) for row, token in zip(rows, tokens, strict=False))
    return own + continuation(LOOK_AHEAD_TOKENS, rows[-1], further)[0]


def best_opening(logits: np.ndarray, state: DecoderState) -> int:
    """The first token has no words before it to lean on. Where it is in doubt, this is the rival that goes on best."""
    log_probs, likeliest = log_softmax(logits), int(logits.argmax())
    if log_probs[likeliest] >= _UNSURE_LOG_PROB:
        return likeliest
    close = np.flatnonzero(log_probs >= log_probs[likeliest] - _RIVAL_RANGE).tolist()
    rivals: list[int] = sorted(close, key=lambda token: -log_probs[token])[:_MOST_OPENINGS]
    if len(rivals) == 1 or state.decoder.tokenizer.end in rivals:
        return likeliest
    return max(rivals, key=lambda token: log_prob_with_continuation([token], log_probs, state))
