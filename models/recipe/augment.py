"""Make a clean clip sound as it might on a board: faster or slower, far off, in noise or talk, on a phone."""

from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy.signal import butter, fftconvolve, sosfilt

from edgestt.features.logmel import BLOCK_SAMPLES, SAMPLE_RATE
from models.recipe.lines import CODECS, over_telephone

_SHORT_SECONDS = 2.5
_CODEC_SHARES = (0.4, 0.3, 0.1, 0.1, 0.1)


def load(path: Path) -> np.ndarray:
    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    return np.asarray(soxr.resample(samples.mean(axis=1), rate, SAMPLE_RATE))


def _level(samples: np.ndarray) -> float:
    return float(np.sqrt(np.mean(samples**2))) + 1e-9


def mix(speech: np.ndarray, noise: np.ndarray, decibels: float) -> np.ndarray:
    """Add noise that many decibels below the speech."""
    return np.asarray(speech + noise * (_level(speech) / _level(noise) * 10 ** (-decibels / 20)))


def trim(samples: np.ndarray, decibels: float, margin: int) -> np.ndarray:
    """Cut off the ends that lie so far below the loudest frame, but for `margin` frames."""
    levels = samples[: len(samples) // BLOCK_SAMPLES * BLOCK_SAMPLES].reshape(-1, BLOCK_SAMPLES).std(axis=1)
    loud = np.flatnonzero(levels >= levels.max() * 10 ** (-decibels / 20))
    return samples[max(0, loud[0] - margin) * BLOCK_SAMPLES : (loud[-1] + 1 + margin) * BLOCK_SAMPLES]


class Augmenter:
    def __init__(self, noises: list[np.ndarray], talkers: list[np.ndarray], chance: np.random.Generator) -> None:
        self._noises = noises
        self._talkers = talkers
        self._chance = chance

    def _sometimes(self, share: float) -> bool:
        return bool(self._chance.random() < share)

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        short = len(samples) < _SHORT_SECONDS * SAMPLE_RATE
        if self._sometimes(0.7):
            samples = soxr.resample(samples, SAMPLE_RATE * self._chance.uniform(0.88, 1.14), SAMPLE_RATE)
        if self._sometimes(0.5 if short else 0.25):
            samples = trim(samples, self._chance.uniform(26, 36), margin=int(self._chance.integers(1, 10)))
        if self._sometimes(0.15):
            samples = mix(samples, self.talker(len(samples)), self._chance.uniform(9, 24))
        elif self._sometimes(0.15):
            samples = np.pad(samples, self._chance.integers(0, SAMPLE_RATE, 2), "edge")
        if self._sometimes(0.12):  # A microphone across the room.
            samples = self._reverberant(samples, direct_decibels=(-8, 0))
        elif self._sometimes(0.25):
            samples = self._reverberant(samples, direct_decibels=(-2, 12))
        if self._sometimes(0.4):
            samples = mix(samples, self.noise(len(samples)), self._chance.uniform(3, 30))
        if self._sometimes(0.4):
            samples = self._coloured(samples)
        if self._sometimes(0.25 if short else 0.08):
            samples = self._telephone(samples)
        return self.record(samples)

    def on_one_line(self, samples: np.ndarray) -> np.ndarray:
        """All that the voices in a recording share: a room, its noise, a microphone, and perhaps a telephone."""
        if self._sometimes(0.55):
            samples = self._reverberant(samples, direct_decibels=(-4, 14))
        if self._sometimes(0.6):
            samples = mix(samples, self.noise(len(samples)), self._chance.uniform(10, 35))
        if self._sometimes(0.5):
            samples = self._coloured(samples)
        if self._sometimes(0.45):
            samples = over_telephone(samples, CODECS[self._chance.choice(len(CODECS), p=_CODEC_SHARES)])
        return self.record(samples)

    def join(self, words: list[np.ndarray]) -> np.ndarray:
        """One after another, each at its own pace, with short pauses between."""
        pieces = []
        for word in words:
            paced = soxr.resample(trim(word, 30, margin=1), SAMPLE_RATE * self._chance.uniform(0.94, 1.06), SAMPLE_RATE)
            pause = np.zeros(int(self._chance.uniform(0, 0.5) * SAMPLE_RATE), np.float32)
            pieces += [paced / _level(paced), pause]
        return np.concatenate(pieces)

    def record(self, samples: np.ndarray) -> np.ndarray:
        """At a random gain, now and then clipping, in 16 bits."""
        peak = 10 ** (self._chance.uniform(-42 if self._sometimes(0.2) else -20, 2) / 20)
        scaled = np.clip(samples * (peak / (np.abs(samples).max() + 1e-9)), -1, 1)
        return np.asarray(np.round(scaled * 32767) / 32768, np.float32)

    def noise(self, length: int) -> np.ndarray:
        """Recorded noise, or hiss, rumble or hum."""
        if self._sometimes(0.7):
            return self._excerpt(self._noises, length)
        spectrum = np.fft.rfft(self._chance.standard_normal(1 << length.bit_length()))
        coloured = np.fft.irfft(spectrum / (np.arange(len(spectrum)) + 5.0) ** self._chance.uniform(0, 1))[:length]
        if self._sometimes(0.25):
            hum = np.sin(np.arange(length) * (2 * np.pi * 50 * 2 ** self._chance.uniform(0, 6) / SAMPLE_RATE))
            return mix(hum, coloured, self._chance.uniform(0, 50))
        return coloured

    def talker(self, length: int) -> np.ndarray:
        """Someone else in the room."""
        return self._reverberant(self._excerpt(self._talkers, length), direct_decibels=(-6, 10))

    def _excerpt(self, sounds: list[np.ndarray], length: int) -> np.ndarray:
        joined = np.concatenate([sounds[at] for at in self._chance.integers(len(sounds), size=2)])
        return np.resize(np.roll(joined, self._chance.integers(len(joined))), length).astype(np.float32)

    def _coloured(self, samples: np.ndarray) -> np.ndarray:
        """A microphone with an uneven response: one band is raised or lowered."""
        centre = 200 * 25 ** self._chance.random()
        band = sosfilt(butter(1, (centre / 1.5, centre * 1.5), "bandpass", fs=SAMPLE_RATE, output="sos"), samples)
        return np.asarray(samples + band * (10 ** (self._chance.uniform(-12, 12) / 20) - 1))

    def _reverberant(self, samples: np.ndarray, direct_decibels: tuple[float, float]) -> np.ndarray:
        """The direct sound stands so far above the echoes, somewhere in the range."""
        room = self._room(self._chance.uniform(*direct_decibels))
        return np.asarray(fftconvolve(samples, room.astype(np.float32))[: len(samples)])

    def _room(self, direct_decibels: float) -> np.ndarray:
        """The direct sound, a few early echoes, and a tail that falls by 60 dB in 0.15 to 0.8 s."""
        length = int(self._chance.uniform(0.15, 0.8) * SAMPLE_RATE)
        tail = self._chance.standard_normal(length) * np.geomspace(1, 1e-3, length)
        tail[self._chance.integers(40, 800, 8)] *= 8
        tail = sosfilt(butter(1, self._chance.uniform(2000, 7000), fs=SAMPLE_RATE, output="sos"), tail)
        tail *= 10 ** (-direct_decibels / 20) / np.linalg.norm(tail)
        tail[0] = 1
        return np.asarray(tail)

    def _telephone(self, samples: np.ndarray) -> np.ndarray:
        if self._sometimes(0.5):
            samples = sosfilt(butter(2, 300, "highpass", fs=SAMPLE_RATE, output="sos"), samples)
        return np.asarray(soxr.resample(soxr.resample(samples, SAMPLE_RATE, 8000), 8000, SAMPLE_RATE))
