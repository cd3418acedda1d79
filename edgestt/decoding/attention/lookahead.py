"""Look a few tokens ahead, to see how well a text goes on after a choice."""

from collections.abc import Sequence

import numpy as np

from edgestt.decoding.attention.state import DecoderState, log_softmax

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
