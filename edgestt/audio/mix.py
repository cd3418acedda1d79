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


class _OffsetRemover:
    """For one channel."""

    def __init__(self) -> None:
        self._weight = 0.0
        self._sum = 0.0

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        self._weight = self._weight * _MEMORY + len(samples)
        self._sum = self._sum * _MEMORY + float(samples.sum())
        offset = self._sum / self._weight
        return np.asarray(samples - offset) if abs(offset) > _SMALLEST_OFFSET else samples


class Mixer:
    def __init__(self, channels: int) -> None:
        self._removers = [_OffsetRemover() for _ in range(channels)]
        self._covariance = np.zeros((channels, channels))
        self._signs = np.ones(channels)

    def __call__(self, block: np.ndarray) -> np.ndarray:
        """[frames, channels] to [frames]."""
        if len(self._removers) == 1:
            return self._removers[0](block[:, 0])
        channels = np.ascontiguousarray(block.T)
        levelled = [remove(channel) for remove, channel in zip(self._removers, channels, strict=True)]
        gains = self._gains(channels - channels.mean(axis=1, keepdims=True))
        return np.asarray(np.einsum("cf,c->f", levelled, gains))

    def _gains(self, centred: np.ndarray) -> np.ndarray:
        self._covariance = self._covariance * _MEMORY + np.einsum("af,bf->ab", centred, centred)
        levels = np.sqrt(self._covariance.diagonal()) + 1e-12
        loudest = levels.argmax()
        correlations = self._covariance[loudest] / (levels * levels[loudest])
        settled = np.abs(correlations) > _OPPOSED
        self._signs[settled] = np.sign(correlations[settled]) * self._signs[loudest]
        # Copies of one signal then keep its level, however many dead channels lie beside them.
        return np.asarray(self._signs * (levels[loudest] / levels.sum()), np.float32)
