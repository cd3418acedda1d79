"""Made-up speech, in Piper's and Flite's voices, and the rooms and noises to put it in."""

import random
import subprocess
import tempfile
import wave
from pathlib import Path

import numpy as np
from piper import PiperVoice, SynthesisConfig
from scipy.signal import fftconvolve

from benchmarks.contest import RATE, pcm

_FLITE_VOICES = ("awb", "rms", "slt")


class Voices:
    def __init__(self, piper_files: list[Path], chance: random.Random) -> None:
        loaded = [PiperVoice.load(path) for path in piper_files]
        self._choices: list[PiperVoice | str] = [*loaded, *loaded, *_FLITE_VOICES]
        self._chance = chance

    def say(self, text: str) -> np.ndarray:
        voice, pace = self._chance.choice(self._choices), self._chance.uniform(0.85, 1.15)
        with tempfile.NamedTemporaryFile(suffix=".wav") as file:
            if isinstance(voice, str):
                manner = ["-voice", voice, "--setf", f"duration_stretch={pace:.2f}"]
                subprocess.run(["flite", *manner, "-t", text, "-o", file.name], check=True)
            else:
                with wave.open(file.name, "wb") as sound:
                    voice.synthesize_wav(f"{text}.", sound, SynthesisConfig(length_scale=pace))
            return np.pad(pcm(Path(file.name)) / 32768, RATE // 3)


def with_background(speech: np.ndarray, background: np.ndarray, decibels: float, margin: int = 0) -> np.ndarray:
    """The background is so far below the speech, and reaches `margin` samples beyond it on both sides."""
    padded = np.pad(speech, margin)
    added = np.resize(background, len(padded))
    return np.asarray(padded + added * speech.std() / (added.std() + 1e-9) * 10 ** (-decibels / 20))


def room(chance: random.Random) -> np.ndarray:
    """An impulse response: the direct sound, and a tail that falls by 60 dB in 0.2 to 0.6 s."""
    length = round(chance.uniform(0.2, 0.6) * RATE)
    tail = np.random.default_rng(chance.getrandbits(32)).standard_normal(length) * np.geomspace(1, 1e-3, length)
    tail *= 10 ** (-chance.uniform(2, 10) / 20) / np.linalg.norm(tail)
    tail[0] = 1
    return np.asarray(tail)


def in_room(speech: np.ndarray, response: np.ndarray) -> np.ndarray:
    return np.asarray(fftconvolve(speech, response)[: len(speech)])
