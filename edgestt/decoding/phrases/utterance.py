"""Speech that waits for the verifier."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from edgestt.decoding.ctc.alignment import CtcLogProbs
from edgestt.decoding.ctc.scoring import CtcScorer
from edgestt.decoding.scoring import Text, TextScorer, text_of_words
from edgestt.results import Segment, Word

Spoken = tuple[str, ...]


@dataclass(frozen=True)
class Utterance:
    """All that the verifier knows of some speech, whatever the model.

    `heard` holds each pass's free text, the best first, and `scorers` come with the cheapest first. A search that the
    list constrains may have `found` some sentences. `timed` gives any spoken words their times.
    """

    heard: Sequence[Text]
    scorers: Sequence[TextScorer]
    timed: Callable[[Spoken], list[Word]]
    found: Sequence[Spoken] = ()


@dataclass(frozen=True, kw_only=True)
class CtcSegment(Segment):
    """A first-pass segment that is still to be verified. If the free search had no words, it has a sentence's."""

    log_probs: CtcLogProbs
    found: Sequence[Spoken]
    has_free_words: bool = True

    def utterance(self) -> Utterance:
        heard = text_of_words(self.words) if self.has_free_words else ()
        return Utterance([heard], [CtcScorer(self.log_probs)], self._timed, self.found)

    def _timed(self, spoken: Spoken) -> list[Word]:
        alignment = self.log_probs.align(spoken)
        return alignment.words() if alignment else []
