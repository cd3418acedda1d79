"""A token that the decoder has chosen."""

import math
from dataclasses import dataclass

import numpy as np

_RANGE = 12.0  # A natural log. Tokens so far below the likeliest add nothing to the softmax's sum.
_RIVAL_RANGE = 2.0
_MOST_RIVALS = 2


@dataclass(frozen=True)
class Token:
    """Its `rivals` were nearly as likely in its place."""

    number: int
    log_prob: float
    rivals: tuple["Token", ...] = ()

    @classmethod
    def among(cls, logits: np.ndarray, number: int) -> "Token":
        highest = float(logits.max())
        likely = np.flatnonzero(logits > highest - _RANGE)
        log_sum = highest + math.log(np.exp(logits[likely] - highest).sum())
        close = [each for each in likely[logits[likely] > highest - _RIVAL_RANGE].tolist() if each != number]
        close.sort(key=lambda each: -logits[each])
        rivals = tuple(cls(each, float(logits[each]) - log_sum) for each in close[:_MOST_RIVALS])
        return cls(number, float(logits[number]) - log_sum, rivals)
