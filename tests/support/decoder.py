"""A decoder with no network, which knows a few texts and their probabilities."""

import math
from dataclasses import dataclass

import numpy as np

from edgestt.decoding.attention.prefixes import PrefixCache
from edgestt.decoding.attention.state import DecoderState
from edgestt.text.normalise import normalise
from edgestt.text.tokenizer import Tokenizer

_UNKNOWN = -30.0  # The logit of a token that continues none of the texts.


def _tokenizer(texts):
    """Each word is a token, in lower case and, later, with a capital."""
    words = {word.strip(".,?!") for text in texts for word in text.split()}
    forms = sorted(
        {f" {form}".encode() for word in words for form in (word, word.lower(), word.title())}, key=bytes.swapcase
    )
    pieces = tuple(dict.fromkeys([*(bytes([value]) for value in range(256)), *forms]))
    end = len(pieces)
    return Tokenizer(pieces, start=(end + 1, end + 2), previous=end + 3, end=end, no_speech=end + 4, languages={})


class FakeDecoder:
    """`texts` gives each text's natural-log probability. `calls` counts how often the weights would be read."""

    most_tokens = 444

    def __init__(self, texts, other_words=""):
        self.tokenizer = _tokenizer([*texts, other_words])
        self.is_allowed = np.arange(self.tokenizer.count) <= self.tokenizer.end
        self.calls = 0
        self._texts = {(*self.tokenizer.encode(f" {text}"), self.tokenizer.end): log for text, log in texts.items()}

    def begin(self):
        return DecoderState(PrefixCache(self, FakeState()))

    def run(self, tokens, state):
        self.calls += 1
        whole = (*state.tokens, *tokens)
        logits = [self._logits_after(whole[:count]) for count in range(len(state.tokens) + 1, len(whole) + 1)]
        return np.array(logits), FakeState(whole)

    def _logits_after(self, tokens):
        powers = np.full(self.tokenizer.count, math.exp(_UNKNOWN))
        if self.tokenizer.start[-1] in tokens:
            said = tokens[tokens.index(self.tokenizer.start[-1]) + 1 :]
            for text, log in self._texts.items():
                if text[: len(said)] == said and len(text) > len(said):
                    powers[text[len(said)]] += math.exp(log)
        powers[self.tokenizer.end] *= 2  # Where it is lost, it stops.
        return np.log(powers).astype(np.float32)


@dataclass(frozen=True)
class FakeState:
    tokens: tuple = ()
    position: int = 0

    def keeping(self, start, stop):
        return FakeState(self.tokens[start:stop])


class WordCounter:
    """A scorer of text, to which each word that its own text lacks is the same surprise."""

    def __init__(self, text, surprise):
        self._known = set(normalise(text).split())
        self._surprise = surprise

    def word_log_probs(self, text, floor=None, may_go_on=False):
        is_new = [not self._known.issuperset(normalise(word.written).split()) for word in text]
        return -self._surprise * np.array([*is_new, False])
