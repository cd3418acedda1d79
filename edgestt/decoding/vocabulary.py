"""What a stream expects to hear: a scorer, a phrase list, and hot words."""

from dataclasses import dataclass
from functools import cached_property

from edgestt.decoding.bias import HotWordTrie
from edgestt.decoding.ctc.search import Bias
from edgestt.decoding.hotwords import HotWord, HotWordTable
from edgestt.decoding.spelling import Spellings
from edgestt.lm.grammar import Grammar
from edgestt.lm.scorer import Scorer
from edgestt.system.memory import return_freed_memory
from edgestt.text.alphabet import Alphabet
from edgestt.text.normalise import is_well_formed
from edgestt.text.scripts import scripts_in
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
        return is_well_formed(text) and bool(readings[0]) and self.alphabet.can_spell_somehow("".join(readings))

    @cached_property
    def hot_word_letters(self) -> int:
        return sum(hot_word.letters for hot_word in self.hot_words)

    @cached_property
    def hot_word_scripts(self) -> frozenset[str]:
        return scripts_in("".join(hot_word.written for hot_word in self.hot_words))

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings(self.hot_words)

    @cached_property
    def hot_word_trie(self) -> HotWordTrie:
        return HotWordTrie(self.hot_words)

    @cached_property
    def bias(self) -> Bias:
        """For free speech, as the search in C reads it."""
        if not self.hot_words:
            return Bias(self.alphabet, scorer=self.scorer)
        byte_mode = self.scorer and self.scorer.byte_mode
        table = HotWordTable(self.hot_words, ends_in_space=self.alphabet.space >= 0 and not byte_mode)
        return_freed_memory()
        return Bias(self.alphabet, scorer=self.scorer, hot_words=table)
