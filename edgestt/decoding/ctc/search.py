"""CTC prefix beam search. The work is in core/search.c."""

import ctypes
import math
import weakref
from ctypes import c_float, c_int, c_int32, c_uint32, c_void_p
from dataclasses import dataclass

import numpy as np

from edgestt import core
from edgestt.core import WIDEST_BEAM
from edgestt.decoding.hotwords import HotWordTable
from edgestt.errors import ConfigError
from edgestt.lm.scorer import Scorer
from edgestt.lm.walker import Walker
from edgestt.text.alphabet import LONGEST_LABEL, Alphabet

NEVER = 0xFFFF_FFFF
TOKEN = np.dtype([("label", "<u4"), ("frame", "<u4"), ("probability", "<f4")])
_RANKED = np.dtype([("score", "<f8"), ("text", "<u8"), ("hypothesis", "<u4"), ("length", "<u4")])
_ENDPOINT, _NO_MEMORY = 1, 2


def check_beam_width(width: int) -> None:
    if not 1 <= width <= WIDEST_BEAM:
        raise ConfigError(f"the beam width is {width}; 1 to {WIDEST_BEAM} are supported")


class Bias(ctypes.Structure):
    """What a search knows beyond the sound. Many searches can share it, unless it has phrases."""

    _fields_ = [
        ("labels", c_void_p),
        ("model", c_void_p),
        ("vocabulary", c_void_p),
        ("hot_words", c_void_p),
        ("phrases", c_void_p),
        ("label_count", c_uint32),
        ("space", c_int32),
        ("byte_mode", c_uint32),
        ("alpha", c_float),
        ("beta", c_float),
        ("unknown_letter", c_float),
    ]

    def __init__(
        self,
        alphabet: Alphabet,
        scorer: Scorer | None = None,
        phrases: Walker | None = None,
        hot_words: HotWordTable | None = None,
    ) -> None:
        texts = b"".join(bytes([len(label)]) + label.ljust(LONGEST_LABEL) for label in alphabet.labels)
        labels = ctypes.create_string_buffer(texts)
        super().__init__(labels=ctypes.addressof(labels), label_count=len(alphabet.labels), space=alphabet.space)
        if scorer:
            self.model = ctypes.addressof(scorer.trie)
            self.vocabulary = ctypes.addressof(scorer.vocabulary)
            self.byte_mode = scorer.byte_mode
            self.alpha = scorer.alpha
            self.beta = scorer.beta
            self.unknown_letter = scorer.unknown_letter
        if phrases:
            self.phrases = phrases.address
        if hot_words:
            self.hot_words = ctypes.addressof(hot_words)
        self._kept_alive = (labels, scorer, phrases, hot_words)

    @property
    def is_closed(self) -> bool:
        """Whether some spellings are barred."""
        return math.isinf(self.unknown_letter)


class Options(ctypes.Structure):
    """A search's settings. core/search.c explains each field."""

    _fields_ = [
        ("beam_width", c_uint32),
        ("greedy", c_uint32),
        ("label_floor", c_float),
        ("score_range", c_float),
        ("open_frames", c_uint32),
        ("silence_frames", c_uint32),
        ("longest_frames", c_uint32),
    ]


@dataclass(frozen=True)
class Hypothesis:
    """One text in the beam."""

    tokens: np.ndarray
    score: float


class Search:
    """The beam for one stream. It serves one thread at a time."""

    def __init__(self, bias: Bias, options: Options, copy_of: int | None = None) -> None:
        check_beam_width(options.beam_width)
        self._bias = bias
        self._options = options
        self._ranked = np.empty(options.beam_width, _RANKED)
        if copy_of:
            address = core.function("search_copy", c_void_p, c_void_p)(copy_of)
        else:
            new = core.function("search_new", c_void_p, c_void_p, c_void_p)
            address = new(ctypes.addressof(bias), ctypes.addressof(options))
        if not address:
            raise MemoryError
        self._search = address
        weakref.finalize(self, core.function("search_free", None, c_void_p), address).atexit = False

    def fork(self) -> "Search":
        """A search that goes on from here by itself."""
        return Search(self._bias, self._options, copy_of=self._search)

    def push(self, probabilities: np.ndarray) -> tuple[int, bool]:
        """Read frames up to the first endpoint. Return how many, and whether there was one."""
        rows = np.ascontiguousarray(probabilities, np.float32)
        if rows.ndim != 2 or rows.shape[1] != self._bias.label_count + 1:
            raise ValueError(f"expected rows of {self._bias.label_count + 1} probabilities, found {rows.shape}")
        used = c_uint32()
        push = core.function("search_push", c_int, c_void_p, c_void_p, c_uint32, c_void_p)
        status = push(self._search, core.address(rows), len(rows), ctypes.addressof(used))
        if status == _NO_MEMORY:
            raise MemoryError
        return used.value, status == _ENDPOINT

    def best(self, count: int, ending: bool) -> list[Hypothesis]:
        """The best texts, if the utterance is `ending` here or goes on. Either way, the search can go on."""
        rank = core.function("search_rank", c_uint32, c_void_p, c_int, c_void_p)
        copy_tokens = core.function("search_tokens", None, c_void_p, c_void_p, c_void_p)
        hypotheses = []
        for index in range(min(count, rank(self._search, ending, core.address(self._ranked)))):
            score, _, _, length = self._ranked[index].item()
            tokens = np.empty(length, TOKEN)
            copy_tokens(self._search, core.address(self._ranked[index:]), core.address(tokens))
            hypotheses.append(Hypothesis(tokens, score))
        return hypotheses

    def restart(self) -> None:
        core.function("search_restart", None, c_void_p)(self._search)

    def set_beam_width(self, width: int) -> None:
        """At most the width that it began with."""
        core.function("search_set_width", None, c_void_p, c_uint32)(self._search, width)
