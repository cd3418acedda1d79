"""Speech that waits for the verifier."""

from dataclasses import dataclass

from edgestt.decoding.ctc.alignment import CtcLogProbs
from edgestt.results import Segment


@dataclass(frozen=True, kw_only=True)
class Utterance(Segment):
    """A segment that is still to be verified, with the sentences that the constrained search `found` in it.

    Where the free search had no words, it borrows those of the best sentence. A model with no CTC scores makes some
    up from its text, and those tell nothing of the sound.
    """

    log_probs: CtcLogProbs
    found: list[tuple[str, ...]]
    has_free_words: bool = True
    has_real_scores: bool = True
