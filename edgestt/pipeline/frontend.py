"""The front end: samples in, the acoustic network's input steps out."""

import copy
import functools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Protocol

import numpy as np

from edgestt.families.model import EncodedFeatures
from edgestt.features.mfcc import MfccSpec, MfccStream
from edgestt.features.steps import StepSpec
from edgestt.features.windows import LONGEST_CHUNK, Window, Windower
from edgestt.pipeline.encoder import Encoder, Memory
from edgestt.placement.board import ENCODER, SPEAKERS, Board
from edgestt.placement.placement import Placement

if TYPE_CHECKING:
    from edgestt.speakers.embedding import Embedder

_MOST_ENCODED_STEPS = 64  # More at once would gain nothing, and take a small GPU's memory from the encoder.
_UNUSABLE_BLOCKS = 2  # At a window's very end.


class FeatureStream(Protocol):
    """Yields chunks [steps, width], whose sizes and values do not depend on how the samples were cut.

    A shallow copy goes on by itself.
    """

    def samples_wanted(self) -> int:
        """How many more complete the next chunk."""

    def push(self, samples: np.ndarray) -> Iterator[np.ndarray]: ...

    def finish(self) -> Iterator[np.ndarray]: ...

    def ahead(self) -> np.ndarray:
        """Any steps past the last chunk that can be had for nothing. The next chunk gives them again, better."""


@dataclass
class EncodedStream:
    """Overlapping windows through the encoder, then a few frames to a step."""

    spec: StepSpec
    encoder: Encoder
    windower: Windower
    memory: Memory = field(default_factory=Memory)
    frames_ahead: np.ndarray = field(default_factory=lambda: np.empty(0))

    def __copy__(self) -> "EncodedStream":
        return replace(self, windower=copy.copy(self.windower))

    def samples_wanted(self) -> int:
        return self.windower.samples_wanted()

    def push(self, samples: np.ndarray) -> Iterator[np.ndarray]:
        return map(self._steps, self.windower.push(samples))

    def finish(self) -> Iterator[np.ndarray]:
        return map(self._steps, self.windower.finish())

    def ahead(self) -> np.ndarray:
        blocks = len(self.frames_ahead) * self.spec.stride - _UNUSABLE_BLOCKS
        if blocks <= 0:
            return np.empty(0)
        filled = np.concatenate([self.frames_ahead, self.frames_ahead[-1:].repeat(self.spec.look_ahead, axis=0)])
        return self.spec.steps(filled, 0, blocks)

    def _steps(self, window: Window) -> np.ndarray:
        frames, self.memory = self.encoder.follow(window, self.windower.shape, self.memory)
        if self.windower.shape.memory:  # Only live windows are worth it.
            self.frames_ahead = frames[window.stop // self.spec.stride :]
        return self.spec.steps(frames, window.start, window.stop)


class MfccFrontend:
    """Makes a stream of MFCCs for each run of speech."""

    roles: tuple[str, ...] = ()
    embedder = None
    trims_silence = False  # A Coqui model should hear what its runtime does.

    def __init__(self, spec: MfccSpec, board: Board) -> None:
        self.spec = spec
        self._board = board
        self.most_steps = max(self.window_steps(live=False), self.window_steps(live=True))

    def window_steps(self, live: bool) -> int:
        seconds = self._board.live_chunk_seconds if live else self._board.chunk_seconds
        return self.spec.chunk_steps(wished=max(1, round(seconds / self.spec.step_seconds)))

    def stream(self, live: bool) -> FeatureStream:
        return MfccStream(self.spec, self.window_steps(live))


class EncoderFrontend:
    """Makes a stream of encoder frames for each run of speech. The encoder is loaded on first use."""

    roles: tuple[str, ...] = (ENCODER,)
    trims_silence = True

    def __init__(self, features: EncodedFeatures, placement: Placement) -> None:
        self.spec: StepSpec = features.steps.with_live_chunk(placement.board.live_window_seconds)
        self.most_steps = min(max(self.window_steps(live=False), self.window_steps(live=True)), _MOST_ENCODED_STEPS)
        self._features = features
        self._placement = placement

    @functools.cached_property
    def encoder(self) -> Encoder:
        network = self._features.load_encoder()
        most_rows = max(LONGEST_CHUNK, self._features.steps.longest_window)
        return Encoder(network, self._placement.place(ENCODER, network, most_rows))

    @functools.cached_property
    def embedder(self) -> "Embedder | None":
        """None if the model has no speaker head."""
        from edgestt.speakers.embedding import WINDOW_FRAMES, Embedder
        from edgestt.speakers.network import speaker_network

        if not self._features.load_speaker_head:
            return None
        network = speaker_network(self.encoder.network, self._features.load_speaker_head())
        return Embedder(network, self._placement.place(SPEAKERS, network, WINDOW_FRAMES))

    def window_steps(self, live: bool) -> int:
        return self.spec.window_steps(live)

    def stream(self, live: bool) -> FeatureStream:
        return EncodedStream(self.spec, self.encoder, Windower(self.spec.windows(live), self.spec.look_ahead))
