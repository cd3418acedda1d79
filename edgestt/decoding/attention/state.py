"""An attention decoder on its delegate, and its state within one chunk's text."""

import threading
from dataclasses import dataclass, replace

import numpy as np

from edgestt.decoding.attention.suppression import suppress_mask
from edgestt.delegates.base import Program
from edgestt.families.model import Decoder
from edgestt.families.tail import first_row_after
from edgestt.features.frames import EncoderFrames
from edgestt.features.logmel import BLOCK_SECONDS
from edgestt.network.layers import CrossAttention, Positions
from edgestt.network.state import Context, State
from edgestt.system.memory import release_pages

ROWS = 4  # Tokens to a call. A board is bound by memory bandwidth, so these cost little more than one.
SHORTLIST = 512  # Of the likeliest tokens, at most so many need exact logits. The others may be off by about 0.7.
_MOST_CHUNKS = 2  # At once. Each takes tens of megabytes, and more would only share the same cores.


def spare_rows(token_count: int) -> int:
    """How many more tokens the last call for so many has room for."""
    return -token_count % ROWS


def _log_weights(rows: int, blocks_each: int) -> np.ndarray:
    """Each row stands for so many of the frames that Whisper was trained on."""
    return np.full(rows, np.log(blocks_each), np.float32)


class AttentionDecoder:
    """All streams share it. Each holds a `turn` while it decodes a chunk."""

    def __init__(self, decoder: Decoder, program: Program, context_program: Program) -> None:
        self.tokenizer = decoder.tokenizer
        self.embeddings = decoder.embeddings
        self.most_tokens = len(decoder.network.each(Positions)[0].table) - ROWS
        self.turn = threading.BoundedSemaphore(_MOST_CHUNKS)
        self._decoder = decoder
        self._program = program
        self._context_program = context_program
        self._cross_attentions = decoder.network.each(CrossAttention)
        self._tail = self._keys_values(decoder.tail)
        self.suppress_mask = suppress_mask(self.tokenizer)

    def begin(self, frames: EncoderFrames, language: str | None = None) -> "DecoderState":
        """`frames` were encoded alone, from position 0. The stored tail stands for the silence up to 30 s."""
        stride = round(frames.frame_seconds / BLOCK_SECONDS)
        keys_values = tuple((keys, values) for keys, values in self._keys_values(frames.values))
        tail = self._tail_from(first_row_after(len(frames.values) * stride, self._decoder.tail_step))
        context = Context(keys_values, _log_weights(len(frames.values), blocks_each=stride), tail)
        state = self._decoder.network.initial_state(use_cache=True)
        return DecoderState(self, replace(state, context=context), language)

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
    """The decoder after some tokens. It never changes, so several continuations can be tried from it."""

    decoder: AttentionDecoder
    network_state: State
    language: str | None
    translates: bool = False

    @property
    def length(self) -> int:
        return self.network_state.position

    @property
    def sot_sequence(self) -> list[int]:
        return self.decoder.tokenizer.sot_sequence(self.language, self.translates)

    def step(self, tokens: list[int], suppress: bool = True) -> tuple[np.ndarray, "DecoderState"]:
        """The logits [token, next token] of what follows each of these, and the state after them."""
        state, parts = self.network_state, []
        filled = tokens + [self.decoder.tokenizer.end] * spare_rows(len(tokens))
        for start in range(0, len(filled), ROWS):
            logits, state = self.decoder.run(filled[start : start + ROWS], state)
            if suppress:
                logits += self.decoder.suppress_mask
            parts.append(logits)
        after = replace(self, network_state=state).back_to(self.length + len(tokens))
        all_logits = parts[0] if len(parts) == 1 else np.concatenate(parts)
        return all_logits[: len(tokens)], after

    def back_to(self, length: int) -> "DecoderState":
        return replace(self, network_state=replace(self.network_state.keeping(0, length), position=length))


def log_softmax(logits: np.ndarray) -> np.ndarray:
    lowered = logits - logits.max(axis=-1, keepdims=True)
    return np.asarray(lowered - np.log(np.exp(lowered).sum(axis=-1, keepdims=True)))
