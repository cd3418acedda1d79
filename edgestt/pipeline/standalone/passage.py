"""What such a model is given, and what it gives."""

import itertools
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from edgestt.decoding.scoring import TextScorer
from edgestt.features.logmel import BLOCK_SECONDS
from edgestt.pipeline.clock import Clock
from edgestt.pipeline.languages import LanguageState
from edgestt.results import Word

# In blocks of 20 ms.
_UTTERANCE_PAUSE = 16
_SHORTEST_UTTERANCE = 50  # Of speech.


@dataclass(frozen=True)
class Excerpt:
    """Audio to decode at once. It begins with the `opening` words. The gate says if each block `is_speech`."""

    samples: np.ndarray
    is_speech: np.ndarray
    opening: str = ""
    may_split: bool = False

    @property
    def seconds(self) -> float:
        return len(self.is_speech) * BLOCK_SECONDS

    @property
    def speech_seconds(self) -> float:
        return float(self.is_speech.sum()) * BLOCK_SECONDS

    def utterances(self) -> list[range]:
        """Its blocks, cut in the middle of each pause that has enough speech on both sides."""
        cuts, is_speech = [0], self.is_speech
        for before, after in itertools.pairwise(np.flatnonzero(is_speech).tolist()):
            is_between = after - before > _UTTERANCE_PAUSE
            if is_between and min(is_speech[cuts[-1] : after].sum(), is_speech[after:].sum()) >= _SHORTEST_UTTERANCE:
                cuts.append((before + after) // 2)
        return list(itertools.starmap(range, itertools.pairwise([*cuts, len(is_speech)])))


@dataclass(frozen=True)
class Passage:
    """An excerpt's words, with times from its start; or else the `parts` of its blocks that must be decoded alone."""

    scorer: TextScorer
    words: Sequence[Word] = ()
    language: str | None = None
    parts: Sequence[range] = ()


class Transcriber(Protocol):
    """All streams share it. Each holds a `turn` while it works on a chunk."""

    longest_seconds: float
    spells_numbers: bool
    turn: threading.Semaphore

    def passage(self, excerpt: Excerpt, language: LanguageState, clock: Clock) -> Passage: ...

    def scorer(self, samples: np.ndarray) -> TextScorer:
        """For English text."""

    def release_memory(self) -> None: ...
