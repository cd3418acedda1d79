"""The one description that every family of models loads into."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgestt.features.mfcc import MfccSpec
from edgestt.features.steps import PassageSpec, StepSpec
from edgestt.network.layers import Matrix
from edgestt.network.network import Network, StockGraph
from edgestt.text.alphabet import Alphabet
from edgestt.text.tokens import Tokens


@dataclass(frozen=True, eq=False)
class Decoder:
    """What writes text from an encoder's frames.

    `network` reads tokens, each as its row of `embeddings`, and scores the next one. `context` turns a
    frame into the keys and values of each of its context attentions in turn. `tail` holds the frames of silence with
    which Whisper fills up 30 s: only the middle one of every `tail_step`.
    """

    network: Network
    context: Network
    embeddings: Matrix
    tail: np.ndarray
    tail_step: int
    tokens: Tokens


@dataclass(frozen=True)
class Model:
    """Features, networks, symbols and a language, which is None where the files do not state one.

    A plain Whisper may know several `languages`, and has no acoustic network: its decoder writes all the text,
    and the attention of its `timing_heads` in `timing_layer` gives the words' times.

    The acoustic network gives the alphabet's scores. With a StepSpec, it reads an encoder's frames. That network and
    the decoder are large, and may have to be fetched, so they are loaded only when they are wanted.
    """

    name: str
    language: str | None
    features: MfccSpec | StepSpec | PassageSpec
    acoustic: Network | StockGraph | None
    alphabet: Alphabet
    scorer: Path | None = None
    load_encoder: Callable[[], Network] | None = None
    load_decoder: Callable[[], Decoder] | None = None
    languages: tuple[str, ...] = ()
    timing_layer: int = 0
    timing_heads: tuple[int, ...] = ()

    @property
    def frame_seconds(self) -> float:
        """The time from one row of probabilities to the next."""
        return self.features.step_seconds / self.features.frames_per_step
