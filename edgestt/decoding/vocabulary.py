"""What a stream expects to hear: a scorer or a phrase list, and hot words."""

from dataclasses import dataclass
from functools import cached_property

from edgestt.decoding.hotwords import HotWord, hot_word_automaton
from edgestt.decoding.search import Bias
from edgestt.decoding.spelling import Spellings
from edgestt.lm.automaton import Automaton
from edgestt.lm.scorer import Scorer
from edgestt.text.alphabet import Alphabet
from edgestt.text.spoken import Speller


@dataclass(frozen=True)
class Vocabulary:
    alphabet: Alphabet
    speller: Speller
    scorer: Scorer | None = None
    phrases: Automaton | None = None
    hot_words: tuple[HotWord, ...] = ()

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings(self.hot_words)

    @cached_property
    def bias(self) -> Bias:
        """The same, as the search in C reads it."""
        byte_mode = bool(self.scorer and self.scorer.byte_mode)
        boosts = hot_word_automaton(self.hot_words, self.alphabet, byte_mode) if self.hot_words else None
        return Bias(self.alphabet, scorer=self.scorer, phrases=self.phrases, hot_words=boosts)
