"""Many channels to one, without a constant offset, whichever are dead or wired the wrong way round."""

import numpy as np

_MEMORY = 0.98  # How much of the statistics one block passes to the next.
_OPPOSED = 0.3  # A correlation beyond this, either way, settles a channel's polarity.
_SMALLEST_OFFSET = 0.005  # Less is left alone, so that clean audio passes unchanged.


# In surround sound the third channel is the centre, which has the speech; the others have music and effects.
_SURROUND_CHANNELS = range(5, 9)
_CENTRE = 2
_BESIDE_CENTRE = 0.1


def favouring_the_centre(block: np.ndarray) -> np.ndarray:
    """For a recording's [frames, channels]."""
    if block.shape[1] not in _SURROUND_CHANNELS:
        return block
    gains = np.full(block.shape[1], _BESIDE_CENTRE, np.float32)
    gains[_CENTRE] = 1
    return np.asarray(block * gains)


class Mixer:
    def __init__(self, channels: int) -> None:
        self._weight = 0.0
        self._sums = np.zeros(channels)
        self._covariance = np.zeros((channels, channels))
        self._signs = np.ones(channels)

    def __call__(self, block: np.ndarray) -> np.ndarray:
        """[frames, channels] to [frames]."""
        channels = np.ascontiguousarray(block.T)
        means = channels.mean(axis=1)
        self._weight = self._weight * _MEMORY + len(block)
        self._sums = self._sums * _MEMORY + means * len(block)
        offsets = self._sums / self._weight
        levelled = channels - np.where(np.abs(offsets) > _SMALLEST_OFFSET, offsets, 0).astype(np.float32)[:, None]
        if len(channels) == 1:
            return np.asarray(levelled[0])
        return np.asarray(np.einsum("cf,c->f", levelled, self._gains(channels - means[:, None])))

    def _gains(self, centred: np.ndarray) -> np.ndarray:
        self._covariance = self._covariance * _MEMORY + np.einsum("af,bf->ab", centred, centred)
        levels = np.sqrt(self._covariance.diagonal()) + 1e-12
        loudest = levels.argmax()
        correlations = self._covariance[loudest] / (levels * levels[loudest])
        settled = np.abs(correlations) > _OPPOSED
        self._signs[settled] = np.sign(correlations[settled]) * self._signs[loudest]
        # Copies of one signal then keep its level, however many dead channels lie beside them.
        return np.asarray(self._signs * (levels[loudest] / levels.sum()), np.float32)
