"""A transducer's networks on their delegates."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from edgestt.families.model import Transducer
from edgestt.features.normalised_mel import normalised_mel
from edgestt.network.state import Output, State
from edgestt.text.scripts import scripts_in

_SUBSAMPLED_AT_ONCE = 32  # Frames. Each takes a quarter of a megabyte on its way.

Run = Callable[[np.ndarray, State], Output]


@dataclass(eq=False)
class TransducerNetworks:
    """All streams share them."""

    model: Transducer
    run_subsampling: Run
    run_encoder: Run
    run_prediction: Run
    run_joint: Run

    def __post_init__(self) -> None:
        self.tokenizer = self.model.tokenizer
        self.durations = self.model.durations
        self.allowed_tokens = functools.cache(self._allowed_tokens)

    def encode(self, samples: np.ndarray) -> np.ndarray:
        spectra = normalised_mel(samples, self.model.bands).ravel()
        width = self.model.subsampling.inputs
        rows = np.concatenate([spectra, np.zeros(-len(spectra) % width, np.float32)]).reshape(-1, width)
        parts = []
        for start in range(0, len(rows), _SUBSAMPLED_AT_ONCE):
            lead = min(start, 1)  # The convolutions reach back into the frame before.
            parts.append(self.run_subsampling(rows[start - lead : start + _SUBSAMPLED_AT_ONCE], State()).values[lead:])
        return self.run_encoder(np.concatenate(parts), State()).values

    def predict(self, token: int, state: State | None) -> tuple[np.ndarray, State]:
        output = self.run_prediction(
            self.model.embeddings.floats([token]), state or self.model.prediction.initial_state()
        )
        return output.values[0], output.state

    def joint(self, frames: np.ndarray, prediction: np.ndarray) -> np.ndarray:
        return self.run_joint(np.maximum(frames + prediction, 0), State()).values

    def _allowed_tokens(self, scripts: frozenset[str]) -> np.ndarray:
        """Those that write something, in these scripts if any are given; and the end."""
        pieces = self.tokenizer.pieces
        return np.array(
            [*(bool(piece) and (not scripts or scripts_in(piece.decode()) <= scripts) for piece in pieces), 1], bool
        )
