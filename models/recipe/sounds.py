"""Audio that holds no speech: recorded noise, murmur, and made-up clatter and music."""

import numpy as np
import soxr
from scipy.signal import fftconvolve

from edgestt.features.logmel import SAMPLE_RATE
from models.recipe.augment import Augmenter, mix

_SCALE = np.array([0, 2, 4, 5, 7, 9, 11, 12, 14, 16])
_MUSIC_SHARE = 0.25
_MURMUR_SHARE = 0.3
_CLATTER_SHARE = 0.4
_TINY_SHARE = 0.03


def _part(length: int, beat_seconds: float, lowest_hertz: float, chance: np.random.Generator) -> np.ndarray:
    """One instrument, which is plucked or bowed."""
    partials = chance.random(12) / np.arange(1, 13) ** chance.uniform(0.3, 2)
    attack, decay, vibrato = 10 ** chance.uniform(-2.5, -0.8), chance.choice([0.2, 2, 8]), chance.choice([0, 0.01])
    notes: list[np.ndarray] = []
    while sum(map(len, notes)) < length:
        time = np.arange(round(beat_seconds * chance.choice([0.5, 1, 1, 2, 4]) * SAMPLE_RATE)) / SAMPLE_RATE
        hertz = lowest_hertz * 2 ** (chance.choice(_SCALE) / 12)
        phase = 2 * np.pi * hertz * np.cumsum(1 + vibrato * np.sin(2 * np.pi * 5.5 * time)) / SAMPLE_RATE
        numbers = np.arange(1, min(len(partials), int(SAMPLE_RATE / 2 / hertz)) + 1)
        envelope = np.minimum(1, np.minimum(time, time[::-1]) / attack) * np.exp(-decay * time)
        notes.append(envelope * (partials[: len(numbers)] @ np.sin(np.outer(numbers, phase).astype(np.float32))))
    return np.concatenate(notes)[:length]


def _clatter(length: int, chance: np.random.Generator) -> np.ndarray:
    """Things that are struck or scraped, and ring."""
    sound = np.zeros(length + SAMPLE_RATE, np.float32)
    for start in chance.integers(length, size=1 + chance.poisson(chance.uniform(1, 8) * length / SAMPLE_RATE)):
        time = np.arange(round(10 ** chance.uniform(-1.5, -0.2) * SAMPLE_RATE)) / SAMPLE_RATE
        hertz = 10 ** chance.uniform(2.2, 3.3) * chance.uniform(1, 4, chance.integers(2, 7))
        ring = np.sin(2 * np.pi * np.outer(time, hertz)) @ chance.random(len(hertz)) * np.exp(-5 * time / time[-1])
        touch = chance.normal(size=chance.choice([20, 200, 3000]))
        sound[start : start + len(ring) + len(touch) - 1] += (
            10 ** chance.uniform(-1, 0) * fftconvolve(ring, touch) / np.sqrt(len(touch))
        )
    return sound[:length]


def no_speech(augmenter: Augmenter, chance: np.random.Generator) -> np.ndarray:
    seconds = chance.uniform(0.2, 1) if chance.random() < _TINY_SHARE else chance.choice([1.5, 2, 3, 5, 8])
    length = round(seconds * SAMPLE_RATE)
    if chance.random() >= _MUSIC_SHARE:
        # Backwards, a noise is new to a model that was trained on it, and voices say nothing.
        noise = augmenter.noise(length)[:: chance.choice([1, -1])]
        if chance.random() < _CLATTER_SHARE:
            noise = mix(_clatter(length, chance), noise, chance.uniform(0, 25))
        if chance.random() < _MURMUR_SHARE:
            murmur = np.sum([augmenter.talker(length)[::-1] for _ in range(chance.integers(2, 8))], axis=0)
            noise = mix(noise, murmur, chance.uniform(-5, 15))
        return augmenter.on_one_line(soxr.resample(noise.astype(np.float32), chance.uniform(0.7, 1.4), 1))
    beat, key = chance.uniform(0.2, 0.8), chance.uniform(65, 130)
    parts = [_part(length, beat, key * 2 ** chance.integers(3), chance) for _ in range(chance.integers(1, 5))]
    return augmenter.on_one_line(np.sum(parts, axis=0).astype(np.float32))
