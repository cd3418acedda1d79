"""How well a given text fits the CTC scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edgestt.decoding.ctc.alignment import CtcLogProbs
from edgestt.decoding.scoring import Text

CTC_WEIGHT = 0.3  # Beside a decoder, which is the better listener.


@dataclass(frozen=True)
class CtcScorer:
    """Its logs count from the likeliest labels' path, so a word that fits as well as any has 0."""

    log_probs: CtcLogProbs

    kind = "ctc"
    weight = CTC_WEIGHT

    def word_log_probs(self, text: Text, floor: float = -math.inf, may_go_on: bool = False) -> np.ndarray:
        alignment = self.log_probs.align(["".join(word.spoken) for word in text])
        if alignment is None:
            return np.full(len(text) + 1, -math.inf)
        log_ratios = alignment.word_log_ratios()
        if may_go_on:
            log_ratios[-1] = 0
        return log_ratios

    def expecting(self, names: Sequence[str]) -> "CtcScorer":
        """It spells any name as readily."""
        return self
