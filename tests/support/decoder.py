"""A decoder with no network, which knows a few texts and their probabilities."""

import math
from dataclasses import dataclass, replace

import numpy as np

from edgestt.decoding.attention.state import ROWS
from edgestt.text.tokenizer import Tokenizer

_UNKNOWN = -30.0  # The logit of a token that continues none of the texts.


def _tokenizer(texts):
    """Each word is a token, in lower case and with a capital."""
    words = {word.strip(".,?!") for text in texts for word in text.split()}
    forms = sorted({f" {form}".encode() for word in words for form in (word, word.lower(), word.title())})
    pieces = tuple(dict.fromkeys([*(bytes([value]) for value in range(256)), *forms]))
    end = len(pieces)
    return Tokenizer(pieces, start=(end + 1, end + 2), previous=end + 3, end=end, no_speech=end + 4, languages={})


class FakeDecoder:
    """`texts` gives each text's natural-log probability. `calls` counts how often the weights would be read."""

    most_tokens = 444

    def __init__(self, texts, other_words=""):
        self.tokenizer = _tokenizer([*texts, other_words])
        self.calls = 0
        self._texts = {(*self.tokenizer.encode(f" {text}"), self.tokenizer.end): log for text, log in texts.items()}

    def begin(self, frames=None, language=None):
        return FakeState(self, ())

    def release_memory(self):
        pass

    def logits_after(self, tokens):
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
    decoder: FakeDecoder
    tokens: tuple

    @property
    def length(self):
        return len(self.tokens)

    @property
    def sot_sequence(self):
        return list(self.decoder.tokenizer.start)

    def step(self, tokens, **options):
        self.decoder.calls += math.ceil(len(tokens) / ROWS)
        whole = (*self.tokens, *tokens)
        logits = [self.decoder.logits_after(whole[: self.length + count]) for count in range(1, len(tokens) + 1)]
        return np.array(logits), replace(self, tokens=whole)

    def back_to(self, length):
        return replace(self, tokens=self.tokens[:length])
