"""Look a few tokens ahead, where the likeliest token may lead greedy search astray."""

import math

import numpy as np

from edgestt.decoding.attention.state import DecoderState, log_softmax

_UNSURE_LOG_PROB = math.log(0.4)
_RIVAL_RANGE = 1.5  # A natural log, below the likeliest token's.
_MOST_OPENINGS = 3
_OPENING_TOKENS = 3  # After the first.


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


def best_opening(logits: np.ndarray, state: DecoderState) -> int:
    """The first token has no words before it to lean on. Where it is in doubt, this is the rival that goes on best."""
    log_probs, likeliest = log_softmax(logits), int(logits.argmax())
    close = np.flatnonzero(log_probs >= log_probs[likeliest] - _RIVAL_RANGE).tolist()
    rivals = sorted(close, key=lambda token: -log_probs[token])[:_MOST_OPENINGS]
    if log_probs[likeliest] >= _UNSURE_LOG_PROB or len(rivals) == 1 or state.decoder.tokenizer.end in rivals:
        return likeliest

    def score(token: int) -> float:
        next_logits, further = state.step([token])
        return float(log_probs[token]) + continuation(_OPENING_TOKENS, log_softmax(next_logits[0]), further)[0]

    return max(rivals, key=score)
