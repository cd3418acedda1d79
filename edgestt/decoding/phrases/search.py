"""A CTC beam search that a grammar constrains."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from edgestt.decoding.ctc.search import NEVER, Bias, Options, Search
from edgestt.lm.grammar import Grammar
from edgestt.lm.walker import Walker
from edgestt.text.alphabet import Alphabet

# The right sentence may need labels of very low probability, so this search looks much further than the free one.
_LABEL_FLOOR = 1e-7
_SCORE_RANGE = 45.0
_LEAST_BEAM_WIDTH = 128

_log = logging.getLogger(__name__)


@dataclass
class PhraseSearch:
    alphabet: Alphabet
    walker: Walker
    search: Search

    @classmethod
    def start(cls, grammar: Grammar, beam_width: int) -> "PhraseSearch":
        """It finds no sentence with a wildcard."""
        walker = Walker(grammar, repeats=grammar.repeats)
        options = Options(
            beam_width=max(beam_width, _LEAST_BEAM_WIDTH),
            label_floor=_LABEL_FLOOR,
            score_range=_SCORE_RANGE,
            open_frames=NEVER,
            silence_frames=NEVER,
            longest_frames=NEVER,
        )
        return cls(grammar.alphabet, walker, Search(Bias(grammar.alphabet, phrases=walker), options))

    def fork(self) -> "PhraseSearch":
        return replace(self, search=self.search.fork())

    def push(self, probabilities: np.ndarray) -> None:
        self.search.push(probabilities)

    def best(self, count: int) -> list[tuple[str, ...]]:
        if self.walker.ran_out_of_memory:
            _log.warning("the phrase list has too many ways to begin alike, so some were not tried; simplify it")
        found = self.search.best(count, ending=True)
        return [tuple(self.alphabet.text(each.tokens["label"].tolist()).split()) for each in found]
