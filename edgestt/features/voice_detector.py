"""Voice activity detection."""

import ctypes
import functools
from ctypes import c_float, c_uint32, c_void_p

import numpy as np

from edgestt import core
from edgestt.features.voice import VoiceFeatures
from edgestt.system.archive import map_archive
from edgestt.system.files import data_folder


class _VoiceNetwork(ctypes.Structure):
    _fields_ = [
        *((name, c_void_p) for name in ("hidden", "hidden_bias", "output")),
        ("output_bias", c_float),
        ("units", c_uint32),
    ]

    def __init__(self) -> None:
        stored = map_archive(data_folder("models") / "gate.npz")
        self._arrays = (np.ascontiguousarray(stored["hidden"].T), stored["hidden_bias"], stored["output"])
        super().__init__(
            *(core.address(each) for each in self._arrays), stored["output_bias"].item(), len(stored["output"])
        )


@functools.cache
def _network() -> _VoiceNetwork:
    return _VoiceNetwork()


class VoiceDetector:
    """Voice activity detector for one stream: two small layers, which models/recipe/gate.py trains."""

    def __init__(self, sample_rate: int) -> None:
        self._features = VoiceFeatures(sample_rate)
        self._network = _network()
        self._score = core.function("voice_odds", None, c_void_p, c_void_p, c_uint32, c_void_p)
        self.rest = np.empty(0, np.float32)

    def push(self, samples: np.ndarray) -> list[tuple[np.ndarray, float]]:
        """Each block that is now whole, with the natural log of the odds that it holds speech."""
        held = np.concatenate([self.rest, samples])
        whole = len(held) - len(held) % self._features.block_samples
        blocks, self.rest = held[:whole].reshape(-1, self._features.block_samples), held[whole:]
        if not whole:
            return []
        features, odds = self._features(blocks), (c_float * len(blocks))()
        self._score(ctypes.addressof(self._network), core.address(features), len(blocks), odds)
        return list(zip(blocks, odds, strict=True))
