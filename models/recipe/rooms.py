"""Made-up rooms and backgrounds to put speech in."""

import random

import numpy as np
from scipy.signal import fftconvolve

from edgestt.features.logmel import SAMPLE_RATE


def with_background(speech: np.ndarray, background: np.ndarray, decibels: float, margin: int = 0) -> np.ndarray:
    """The background is so far below the speech, and reaches `margin` samples beyond it on both sides."""
    padded = np.pad(speech, margin)
    added = np.resize(background, len(padded))
    return np.asarray(padded + added * speech.std() / (added.std() + 1e-9) * 10 ** (-decibels / 20))


def room(chance: random.Random) -> np.ndarray:
    """An impulse response: the direct sound, and a tail that falls by 60 dB in 0.2 to 0.6 s."""
    length = round(chance.uniform(0.2, 0.6) * SAMPLE_RATE)
    tail = np.random.default_rng(chance.getrandbits(32)).standard_normal(length) * np.geomspace(1, 1e-3, length)
    tail *= 10 ** (-chance.uniform(2, 10) / 20) / np.linalg.norm(tail)
    tail[0] = 1
    return np.asarray(tail)


def in_room(speech: np.ndarray, response: np.ndarray) -> np.ndarray:
    return np.asarray(fftconvolve(speech, response)[: len(speech)])
