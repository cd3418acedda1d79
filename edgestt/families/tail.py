"""The tail: the silence with which Whisper fills up 30 s. A few of its frames, stored once, stand for all of it."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from edgestt.features import logmel
from edgestt.network.description import compiled
from edgestt.network.layers import Attention
from edgestt.network.network import Network
from edgestt.network.state import Output, State
from edgestt.system.sealed import contents_of

TAIL_STEP = 16
KEPT_FRAMES = slice(TAIL_STEP // 2, None, TAIL_STEP)


def padded_vowel(encoder: Network) -> np.ndarray:
    """Patches. The frames of padding hardly depend on what was said before it, so a second of a sung vowel will do."""
    seconds = np.arange(logmel.SAMPLE_RATE) / logmel.SAMPLE_RATE
    phase = 2 * np.pi * (140 * seconds - 20 * seconds**2)
    vowel = sum(np.sin(overtone * phase) / overtone for overtone in range(1, 30)) * np.sin(3 * np.pi * seconds) ** 2
    (positions,) = encoder.positions
    padded = np.pad(0.1 * vowel, (0, len(positions.table) * logmel.BLOCK_SAMPLES - len(vowel)))
    return logmel.patches(padded.astype(np.float32))[0]


def first_row_after(blocks: int, step: int) -> int:
    """The first stored row that lies past so many blocks."""
    return math.ceil((blocks - step // 2) / step)


def encoder_tail(encoder: Network, run: Callable[[np.ndarray, State], Output]) -> State:
    """The tail's keys and values in each of the encoder's layers. `run` makes them once, and they are cached."""

    def build() -> list[bytes]:
        state = run(padded_vowel(encoder), encoder.initial_state(use_cache=True)).state
        return [each[:, :, KEPT_FRAMES].tobytes() for each in state.kv_cache or ()]

    attentions = encoder.each(Attention)
    stored = np.frombuffer(contents_of(compiled(encoder, "tail", build, compiler=[Path(__file__)])), np.float32)
    kv_cache = tuple(
        part.reshape(2, layer.heads, -1, layer.key.width // layer.heads)
        for part, layer in zip(np.split(stored, len(attentions)), attentions, strict=True)
    )
    return State(kv_cache=kv_cache, cache_log_weight=math.log(TAIL_STEP), cache_grows=False)
