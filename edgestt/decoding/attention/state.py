"""An attention decoder on its delegate, and its state within one chunk's text."""

import functools
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edgestt.decoding.attention.prefixes import PrefixCache
from edgestt.decoding.attention.suppression import suppress_mask
from edgestt.decoding.tokens.decoder import ROWS, NextTokens, Tokens
from edgestt.delegates.base import Program
from edgestt.families.model import Decoder
from edgestt.families.tail import first_row_after
from edgestt.features.frames import EncoderFrames
from edgestt.features.logmel import BLOCK_SECONDS
from edgestt.network.layers import CrossAttention, Positions
from edgestt.network.state import Context, State
from edgestt.system.memory import release_pages
from edgestt.text.tokenizer import Tokenizer

SHORTLIST = 512  # Of the likeliest tokens, at most so many need exact logits. The others may be off by about 0.7.
_MOST_NAMES = 6
_LONGEST_PROMPT = 120  # Characters.
_MOST_CHUNKS = 2  # At once. Each takes tens of megabytes, and more would only share the same cores.


def _log_weights(rows: int, blocks_each: int) -> np.ndarray:
    """Each row stands for so many of the frames that Whisper was trained on."""
    return np.full(rows, np.log(blocks_each), np.float32)


class AttentionDecoder:
    """All streams share it. Each holds a `turn` while it decodes a chunk."""

    def __init__(self, decoder: Decoder, program: Program, context_program: Program) -> None:
        self.tokenizer = decoder.tokenizer
        self.embeddings = decoder.embeddings
        self.most_tokens = len(decoder.network.each(Positions)[0].table) - ROWS
        self.turn = threading.Semaphore(_MOST_CHUNKS)
        self._decoder = decoder
        self._program = program
        self._context_program = context_program
        self._cross_attentions = decoder.network.each(CrossAttention)
        self._tail = self._keys_values(decoder.tail)
        self.is_allowed = suppress_mask(self.tokenizer) == 0

    def begin(self, frames: EncoderFrames, language: str | None = None) -> "DecoderState":
        """`frames` were encoded alone, from position 0. The stored tail stands for the silence up to 30 s."""
        stride = round(frames.frame_seconds / BLOCK_SECONDS)
        keys_values = tuple((keys, values) for keys, values in self._keys_values(frames.values))
        tail = self._tail_from(first_row_after(len(frames.values) * stride, self._decoder.tail_step))
        context = Context(keys_values, _log_weights(len(frames.values), blocks_each=stride), tail)
        state = self._decoder.network.initial_state(use_cache=True)
        return DecoderState(PrefixCache(self, replace(state, context=context)), language)

    def run(self, tokens: list[int], state: State) -> tuple[np.ndarray, State]:
        output = self._program.run(self.embeddings.floats(tokens), state)
        return output.values, output.state

    def release_memory(self) -> None:
        """Embeddings are looked up all over a large file, which would slowly come to count as our memory."""
        if self._program.delegate != "native":  # That one reads all its weights from the file.
            release_pages(self._decoder.network.source)

    def _tail_from(self, first_row: int) -> Context:
        keys_values = tuple((keys[:, first_row:], values[:, first_row:]) for keys, values in self._tail)
        rows = len(self._decoder.tail[first_row:])
        return Context(keys_values, _log_weights(rows, blocks_each=self._decoder.tail_step))

    def _keys_values(self, frames: np.ndarray) -> list[np.ndarray]:
        """For each cross-attention, [2, head, frame, head width]."""
        rest = self._context_program.run(frames, self._decoder.context.initial_state()).values
        by_layer = []
        for layer in self._cross_attentions:
            own, rest = rest[:, : 2 * layer.query.width], rest[:, 2 * layer.query.width :]
            by_layer.append(np.ascontiguousarray(own.reshape(len(frames), 2, layer.heads, -1).transpose(1, 2, 0, 3)))
        return by_layer


@dataclass(frozen=True)
class DecoderState:
    """The decoder at the start of one chunk's text. It has read its `prompt`, and any `opening` of the text."""

    cache: PrefixCache
    language: str | None = None
    translates: bool = False
    prompt: Tokens = ()
    opening: Tokens = ()

    kind = "attention"
    may_loop = True

    @property
    def tokenizer(self) -> Tokenizer:
        return self.cache.decoder.tokenizer

    @property
    def sot_sequence(self) -> Tokens:
        return tuple(self.tokenizer.sot_sequence(self.language, self.translates))

    @functools.cached_property
    def start(self) -> Tokens:
        return (*self.prompt, *self.sot_sequence, *self.opening)

    @property
    def most_tokens(self) -> int:
        return self.cache.decoder.most_tokens - len(self.start)

    def next_after(self, tokens: Tokens, guesses: Sequence[int] = ()) -> NextTokens:
        """If the `guesses` of what follows are right, the next few questions cost no call."""
        if not tokens:
            self.before_text(guesses)  # It comes with the first call, and tells of no speech.
        return self.cache.next_after(self.start + tokens, guesses)

    def before_text(self, guesses: Sequence[int] = ()) -> NextTokens:
        """What follows the start of the transcript: a language, or the token for no speech."""
        first, *rest = (*self.sot_sequence, *self.opening)
        return self.cache.next_after((*self.prompt, first), (*rest, *guesses), keeps_all=bool(self.tokenizer.languages))

    def expecting(self, names: Sequence[str]) -> "DecoderState":
        """With as many of the names in its prompt as fit."""
        fitting: list[str] = []
        for name in names:
            if len(fitting) < _MOST_NAMES and len(", ".join([*fitting, name])) <= _LONGEST_PROMPT:
                fitting.append(name)
        return replace(self, prompt=tuple(self.tokenizer.prompt(fitting))) if fitting else self

    def between(self, start_frame: int, stop_frame: int) -> "DecoderState":
        """One that attends to some of the frames only."""
        state = self.cache.empty_state
        context = state.context and state.context.between(start_frame, stop_frame)
        return replace(self, cache=PrefixCache(self.cache.decoder, replace(state, context=context)))
