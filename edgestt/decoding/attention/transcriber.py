"""The decoder's text for one chunk. It is decoded without hot words first, so one that is not said changes nothing."""

import difflib
import itertools
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field

from edgestt.decoding.attention.backtracking import backtracked
from edgestt.decoding.attention.biasing import HotWordBiasing, Penalties
from edgestt.decoding.attention.greedy import MANY_WORDS, Coverage, greedy_search, loop_start
from edgestt.decoding.attention.state import DecoderState
from edgestt.decoding.attention.token import Token
from edgestt.decoding.hotwords import HotWord
from edgestt.decoding.resemblance import HotWordIndex, similarity
from edgestt.decoding.vocabulary import Vocabulary
from edgestt.text.normalise import normalise
from edgestt.text.tokenizer import Tokenizer

_LEAST_SIMILARITY = 0.35  # Of a hot word to the words whose place it takes.


@dataclass(frozen=True)
class Search:
    """Only where it `cuts_loops` is a loop of words cut: CTC scores do that better."""

    state: DecoderState
    most_tokens: int
    coverage: Coverage = field(default_factory=Coverage)
    cuts_loops: bool = False

    def tokens(self, draft_text: str, biasing: HotWordBiasing, backtracks: bool) -> list[Token]:
        tokens, state = self._greedy(draft_text, biasing, prefix=[])
        if backtracks:
            tokens = backtracked(tokens, state, biasing)
        return [token for token in tokens if token.number != state.decoder.tokenizer.end]

    def _greedy(self, draft_text: str, biasing: HotWordBiasing, prefix: list[int]) -> tuple[list[Token], DecoderState]:
        """If speech is left where a loop is cut, a comma closes the word, and the search goes on. It does so once."""
        tokenizer = self.state.decoder.tokenizer
        tokens, state = list[Token](), self.state
        chosen = greedy_search(self.state, draft_text, biasing, self.coverage, prefix)
        for token, state in itertools.islice(chosen, self.most_tokens):
            tokens.append(token)
            numbers = [each.number for each in tokens]
            length = loop_start(numbers)
            if length is None:
                continue
            is_within_a_word = self._is_within_a_word(numbers[length:])
            kept = numbers[:length]
            if is_within_a_word and not prefix and self.coverage.leaves_out(tokenizer.decode(kept), MANY_WORDS):
                return self._greedy(draft_text, biasing, prefix=kept + tokenizer.encode(","))
            if is_within_a_word or self.cuts_loops:
                return tokens[:length], state
        return tokens, state

    def _is_within_a_word(self, numbers: list[int]) -> bool:
        """CTC scores miss a loop such as "R-R-R", whose letters take so few frames that they fit anywhere."""
        return " " not in self.state.decoder.tokenizer.decode(numbers)


class Transcriber:
    def __init__(self, vocabulary: Vocabulary, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._speller = vocabulary.speller
        self._spellings = vocabulary.spellings
        self._backtracks = vocabulary.phrases is None  # The verifier tries rivals of its own.
        self._favoured = [each for each in vocabulary.hot_words if each.boost > 0]
        self._index = HotWordIndex(self._favoured)
        self._penalties = Penalties([each for each in vocabulary.hot_words if each.boost < 0], tokenizer)

    def text(self, tokens: Sequence[Token]) -> str:
        return self._tokenizer.decode(token.number for token in tokens)

    def tokens(self, search: Search, first_pass_text: str = "") -> list[Token]:
        unbiased = HotWordBiasing([], self._penalties, self._tokenizer)
        plain = search.tokens(first_pass_text, unbiased, backtracks=self._backtracks)
        hopeful = self._hopeful(self.text(plain), first_pass_text) if self._favoured else []
        if not hopeful:
            return plain
        biasing = HotWordBiasing(hopeful, self._penalties, self._tokenizer)
        biased = search.tokens(self.text(plain), biasing, backtracks=False)
        return self._with_hot_words(plain, biased, hopeful)

    def _hopeful(self, text: str, first_pass_text: str) -> list[HotWord]:
        """The hot words that only the first pass heard, and then those that some words of the text resemble."""
        spoken = self._speller.usual_reading(text)
        written = [hot_word for _, _, hot_word in self._spellings.find(spoken.split())]
        heard = [hot_word for _, _, hot_word in self._spellings.find(first_pass_text.split()) if hot_word.boost > 0]
        missing = [each for each in heard if heard.count(each) > written.count(each)]
        return list(dict.fromkeys([*missing, *self._index.resembling(spoken)]))

    def _with_hot_words(self, plain: list[Token], biased: list[Token], hopeful: list[HotWord]) -> list[Token]:
        """Of the biased text's changes, only those are taken that put a hot word in the place of like words."""
        old_words, new_words = self._by_word(plain), self._by_word(biased)
        old_texts, new_texts = ([normalise(self.text(word)) for word in words] for words in (old_words, new_words))
        wanted = {word for hot_word in hopeful for word in normalise(hot_word.written).split()}
        merged = []
        changes = difflib.SequenceMatcher(a=old_texts, b=new_texts, autojunk=False).get_opcodes()
        for _, old_start, old_stop, new_start, new_stop in changes:
            old, new = " ".join(old_texts[old_start:old_stop]), " ".join(new_texts[new_start:new_stop])
            gains_hot_word = any(_count(word, new) > _count(word, old) for word in wanted)
            if gains_hot_word and similarity(old, new) >= _LEAST_SIMILARITY:
                merged += new_words[new_start:new_stop]
            else:
                merged += old_words[old_start:old_stop]
        return [token for word in merged for token in word]

    def _by_word(self, tokens: list[Token]) -> list[list[Token]]:
        words: list[list[Token]] = []
        for token in tokens:
            if not words or self._tokenizer.pieces[token.number].startswith(b" "):
                words.append([])
            words[-1].append(token)
        return words


def _count(word: str, text: str) -> int:
    return text.split().count(word) if word.isascii() else text.count(word)


_made: weakref.WeakKeyDictionary[Vocabulary, Transcriber] = weakref.WeakKeyDictionary()


def transcriber_for(vocabulary: Vocabulary, tokenizer: Tokenizer) -> Transcriber:
    """Made once, and kept for as long as the vocabulary is. A vocabulary serves one model."""
    if vocabulary not in _made:
        _made[vocabulary] = Transcriber(vocabulary, tokenizer)
    return _made[vocabulary]
