"""The four kinds of model. Every family loads into one of them. Each says what it has, so nobody asks for its type."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from edgestt.families.classifiers import Classifiers, default_classifiers
from edgestt.features.logmel import BLOCK_SECONDS, HOP, SAMPLE_RATE
from edgestt.features.mfcc import MfccSpec
from edgestt.features.steps import StepSpec
from edgestt.network.layers import Matrix
from edgestt.network.network import Network, StockGraph
from edgestt.text.alphabet import Alphabet
from edgestt.text.tokenizer import BytePairs, Tokenizer


@dataclass(frozen=True, eq=False)
class Decoder:
    """An attention decoder.

    `network` reads tokens, each as its row of `embeddings`, and scores the next one. `context` turns a
    frame into the keys and values of each of its cross-attentions in turn. `tail` holds the frames of silence with
    which Whisper fills up 30 s: only the middle one of every `tail_step`.
    """

    network: Network
    context: Network
    embeddings: Matrix
    tail: np.ndarray
    tail_step: int
    tokenizer: Tokenizer


@dataclass(frozen=True)
class EncodedFeatures:
    """Features that are an encoder's frames. Large networks may have to be fetched, so they load when wanted."""

    steps: StepSpec
    load_encoder: Callable[[], Network]
    load_speaker_head: Callable[[], Network] | None = None


@dataclass(frozen=True)
class CtcModel:
    """An acoustic network that scores an alphabet. `language` is None where the files do not state one."""

    name: str
    language: str | None
    features: MfccSpec | EncodedFeatures
    acoustic: Network | StockGraph
    alphabet: Alphabet
    scorer: Path | None = None
    classifiers: Classifiers = field(default_factory=default_classifiers)

    passes = 1
    can_translate = False

    @property
    def first_pass(self) -> "CtcModel":
        return self

    @property
    def languages(self) -> tuple[str, ...]:
        return (self.language,) if self.language else ()

    @property
    def steps(self) -> MfccSpec | StepSpec:
        """The geometry of the acoustic network's steps."""
        return self.features.steps if isinstance(self.features, EncodedFeatures) else self.features

    @property
    def sample_rate(self) -> int:
        return self.steps.sample_rate

    @property
    def frame_seconds(self) -> float:
        """The length of a CTC frame."""
        return self.steps.step_seconds / self.steps.frames_per_step


@dataclass(frozen=True)
class TwoPassModel:
    """A CTC model, and an attention decoder that reads the same encoder."""

    name: str
    language: str
    features: EncodedFeatures
    acoustic: Network
    alphabet: Alphabet
    scorer: Path | None
    load_decoder: Callable[[], Decoder]
    classifiers: Classifiers

    passes = 2
    can_translate = False
    sample_rate = SAMPLE_RATE

    @property
    def languages(self) -> tuple[str, ...]:
        return (self.language,)

    @property
    def first_pass(self) -> CtcModel:
        return CtcModel(
            self.name, self.language, self.features, self.acoustic, self.alphabet, self.scorer, self.classifiers
        )

    @property
    def frame_seconds(self) -> float:
        return self.first_pass.frame_seconds


@dataclass(frozen=True)
class EncoderDecoderModel:
    """A plain Whisper. The cross-attention of `alignment_heads` in `alignment_layer` gives the words' times.

    `language` is the one of its `languages` that it hears unless it is told another. If that is None, it detects one.
    """

    name: str
    language: str | None
    languages: tuple[str, ...]
    load_encoder: Callable[[], Network]
    load_decoder: Callable[[], Decoder]
    alignment_layer: int
    alignment_heads: tuple[int, ...]
    classifiers: Classifiers

    passes = 1
    first_pass = None
    sample_rate = SAMPLE_RATE
    alphabet = Alphabet.of_bytes()  # Phrases and hot words are spelled in it.
    frame_seconds = BLOCK_SECONDS

    @property
    def can_translate(self) -> bool:
        return len(self.languages) > 1


@dataclass(frozen=True, eq=False)
class Transducer:
    """A token-and-duration transducer. A row of the `subsampling` network is the spectra of one frame.

    `prediction` reads tokens, each as its row of `embeddings`. `joint` reads the ReLU of its output plus a frame, and
    scores the tokens, the blank, and each of the `durations`, in frames.
    """

    bands: int
    subsampling: Network
    encoder: Network
    embeddings: Matrix
    prediction: Network
    joint: Network
    durations: tuple[int, ...]
    tokenizer: BytePairs

    @property
    def frame_seconds(self) -> float:
        return self.subsampling.inputs // self.bands * HOP / SAMPLE_RATE


@dataclass(frozen=True)
class TransducerModel:
    """Parakeet. It cannot be told which of its `languages` is spoken, and does not say."""

    name: str
    languages: tuple[str, ...]
    load_transducer: Callable[[], Transducer]
    classifiers: Classifiers

    language = None
    passes = 1
    first_pass = None
    can_translate = False
    sample_rate = SAMPLE_RATE
    alphabet = Alphabet.of_bytes()
    frame_seconds = BLOCK_SECONDS


Model = CtcModel | TwoPassModel | EncoderDecoderModel | TransducerModel
