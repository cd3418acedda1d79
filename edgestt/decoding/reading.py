"""A decoder that has been given a passage's frames, and scores tokens against them."""

import math
import re
import threading
from dataclasses import dataclass, replace

import numpy as np

from edgestt.delegates.base import Program
from edgestt.families.model import Decoder
from edgestt.network.layers import ContextAttention, Positions
from edgestt.network.reference import HIDDEN
from edgestt.network.state import Context, State
from edgestt.system.memory import release_pages

ROWS = 4  # Tokens to a call. A board is bound by reading the weights, so these cost little more than one.
_MOST_PASSAGES = 2  # At once. Each takes tens of megabytes, and more would only share the same cores.

# Whisper's notes on sounds and speakers, such as "[MUSIC]" and ">>", begin with these, or with a musical sign.
_NOT_SPEECH = re.compile(rb"""[][(){}<>*#_=|~^`"\\\x00-\x1f\xf0]|\xe2(?!\x82)|--|\.\.|^ ?$|^ -$""")


class DecoderPrograms:
    """A decoder on its delegate. All streams share it; those that a server may run hold a `turn` for each passage."""

    def __init__(self, decoder: Decoder, program: Program, context_program: Program) -> None:
        self.decoder = decoder
        self.tokens = decoder.tokens
        self.program = program
        self.turn = threading.BoundedSemaphore(_MOST_PASSAGES)
        self._context_program = context_program
        self.embeddings = decoder.embeddings
        self.most_tokens = len(decoder.network.each(Positions)[0].table) - ROWS
        self._tail = self._keys_values(decoder.tail)
        self.barred = np.full(self.tokens.count, HIDDEN, np.float32)
        self.barred[[token for token, piece in enumerate(self.tokens.pieces) if not _NOT_SPEECH.search(piece)]] = 0
        self.barred[self.tokens.end] = 0

    def begin(self, frames: np.ndarray, language: str | None = None) -> "Reading":
        """`frames` were encoded alone, from position 0. The stored tail stands for the silence up to 30 s."""
        step = self.decoder.tail_step
        tail = self._tail[math.ceil((len(frames) - step // 2) / step) :]
        log_weights = np.concatenate([np.zeros(len(frames)), np.full(len(tail), math.log(step))]).astype(np.float32)
        both, keys_values, start = (self._keys_values(frames), tail), [], 0
        for layer in self.decoder.network.each(ContextAttention):
            stop = start + 2 * layer.query.width
            by_head = [each[:, start:stop].reshape(len(each), 2, layer.heads, -1) for each in both if len(each)]
            room = np.empty((2, layer.heads, len(log_weights), layer.query.width // layer.heads), np.float32)
            keys, values = np.concatenate([each.transpose(1, 2, 0, 3) for each in by_head], axis=2, out=room)
            keys_values.append((keys, values))
            start = stop
        state = self.decoder.network.initial_state(remember=True)
        return Reading(self, replace(state, context=Context(tuple(keys_values), log_weights)), language)

    def run(self, tokens: list[int], state: State) -> tuple[np.ndarray, State]:
        output = self.program.run(self.embeddings.floats(tokens), state)
        return output.values, output.state

    def rest(self) -> None:
        """Embeddings are looked up all over a large file, which would slowly come to count as our memory."""
        if self.program.delegate != "native":  # That one reads all its weights from the file.
            release_pages(self.decoder.network.source)

    def _keys_values(self, frames: np.ndarray) -> np.ndarray:
        return self._context_program.run(frames, self.decoder.context.initial_state()).values


@dataclass(frozen=True)
class Reading:
    """A place in the text of one passage. It never changes, so several ways on can be tried from it."""

    programs: DecoderPrograms
    state: State
    language: str | None

    @property
    def length(self) -> int:
        return self.state.position

    @property
    def opening(self) -> list[int]:
        return self.programs.tokens.opening(self.language)

    def read(self, tokens: list[int], speech_only: bool = True) -> tuple[np.ndarray, "Reading"]:
        """The scores [token, next token] of what follows each of these, and the place after them."""
        state, parts = self.state, []
        filled = tokens + [self.programs.tokens.end] * (-len(tokens) % ROWS)
        for start in range(0, len(filled), ROWS):
            scores, state = self.programs.run(filled[start : start + ROWS], state)
            parts.append(scores + self.programs.barred if speech_only else scores)
        return np.concatenate(parts)[: len(tokens)], replace(self, state=state).back_to(self.length + len(tokens))

    def back_to(self, length: int) -> "Reading":
        return replace(self, state=replace(self.state.keeping(0, length), position=length))


def log_probabilities(scores: np.ndarray) -> np.ndarray:
    lowered = scores - scores.max(axis=-1, keepdims=True)
    return np.asarray(lowered - np.log(np.exp(lowered).sum(axis=-1, keepdims=True)))
