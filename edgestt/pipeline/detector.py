"""The gate's voice detector: two small layers, which models/recipe/gate.py trains."""

import functools

import numpy as np

from edgestt.features.voice import VoiceFeatures
from edgestt.system.files import data_folder


@functools.cache
def _weights() -> dict[str, np.ndarray]:
    with np.load(data_folder("models") / "gate.npz") as arrays:
        return dict(arrays)


class Detector:
    """One stream's."""

    def __init__(self, sample_rate: int) -> None:
        self._features = VoiceFeatures(sample_rate)
        self._weights = _weights()
        self.rest = np.empty(0, np.float32)

    def push(self, samples: np.ndarray) -> list[tuple[np.ndarray, float]]:
        """Each block that is now whole, with the natural log of the odds that it holds speech."""
        held = np.concatenate([self.rest, samples])
        whole = len(held) - len(held) % self._features.block_samples
        blocks, self.rest = held[:whole].reshape(-1, self._features.block_samples), held[whole:]
        if not whole:
            return []
        # Unlike a matrix product, einsum starts no threads, and gives a row the same sum in any batch.
        hidden = np.einsum("bi,oi->bo", self._features(blocks), self._weights["hidden"]) + self._weights["hidden_bias"]
        odds = np.einsum("bi,i->b", np.maximum(hidden, 0), self._weights["output"]) + self._weights["output_bias"]
        return list(zip(blocks, odds.tolist(), strict=True))
