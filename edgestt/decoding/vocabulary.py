"""What a stream expects to hear: a scorer, a phrase list, and hot words."""

from dataclasses import dataclass
from functools import cached_property

from edgestt.decoding.hotwords import HotWord, hot_word_automaton
from edgestt.decoding.search import Bias
from edgestt.decoding.spelling import Spellings
from edgestt.lm.automaton import Automaton
from edgestt.lm.grammar import Grammar
from edgestt.lm.scorer import Scorer
from edgestt.text.alphabet import Alphabet
from edgestt.text.spoken import Speller


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """With `phrases`, other speech gives no text, unless it may `fall_back` on free text."""

    alphabet: Alphabet
    speller: Speller
    scorer: Scorer | None = None
    phrases: Grammar | None = None
    hot_words: tuple[HotWord, ...] = ()
    fall_back: bool = False

    def can_say(self, text: str) -> bool:
        readings = self.speller.readings(text)
        return bool(readings[0]) and all(map(self.alphabet.can_spell_somehow, readings))

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings(self.hot_words)

    @cached_property
    def boosts(self) -> Automaton | None:
        byte_mode = bool(self.scorer and self.scorer.byte_mode)
        return hot_word_automaton(self.hot_words, self.alphabet, byte_mode) if self.hot_words else None

    @cached_property
    def bias(self) -> Bias:
        """For free speech, as the search in C reads it."""
        return Bias(self.alphabet, scorer=self.scorer, hot_words=self.boosts)
