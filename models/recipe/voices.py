"""Made-up speech, in Piper's and Flite's voices."""

import random
import subprocess
import tempfile
import wave
from pathlib import Path

import numpy as np
from piper import PiperVoice, SynthesisConfig

from edgestt.features.logmel import SAMPLE_RATE
from models.recipe.augment import load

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
            return np.pad(load(Path(file.name)), SAMPLE_RATE // 3)
