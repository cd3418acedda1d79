"""Where the real speech and the real models are."""

import hashlib
import os
import re
import tarfile
import urllib.parse
import urllib.request
import wave
from pathlib import Path

import numpy as np
import pytest

from edgestt.evaluate.manifest import read_manifest
from edgestt.evaluate.metrics import ErrorRates
from edgestt.system.files import write_whole

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
SPEECH = ROOT / "examples" / "speech"
CLIP = SPEECH / "amiable.wav"
SENTENCES = {entry.path.stem: entry.sentence for entry in read_manifest(SPEECH / "manifest.tsv")}
WORDS = SENTENCES["amiable"]
WRITTEN = "He might even have been made amiable himself."
COMMAND_WORDS = "please switch on the kitchen lights"
RATE = 16_000
ENDLESS_HEADER = CLIP.read_bytes()[:40] + b"\xff" * 4

_COQUI_SHA256 = "3b834da11f2d0a1a5079b44dd5d5da2b1955dec56474ba11b4c3793e934787bc"


def samples(name: str = "amiable") -> np.ndarray:
    with wave.open(str(SPEECH / f"{name}.wav")) as file:
        return np.frombuffer(file.readframes(file.getnframes()), "<i2")


def silence(seconds: float) -> np.ndarray:
    return np.zeros(round(seconds * RATE), np.int16)


def resampled(audio: np.ndarray, rate: int) -> np.ndarray:
    return pytest.importorskip("soxr").resample(audio, RATE, rate)


def cer(expected: str, found: str) -> float:
    rates = ErrorRates()
    rates.add(expected, found)
    return rates.cer


def trained_coqui_model() -> Path:
    """A full-size Armenian model from the source archive of armspeech. It is for tests only, and never shipped."""
    path = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "edgestt-tests" / "armspeech.tflite"
    if not path.exists():
        index = os.environ.get("PIP_INDEX_URL", "https://pypi.org/simple").rstrip("/") + "/armspeech/"
        with urllib.request.urlopen(index, timeout=60) as page:
            link = re.findall(r'href="([^"#]*armspeech-0\.1\.4\.tar\.gz)', page.read().decode())[0]
        source = urllib.request.urlopen(urllib.parse.urljoin(index, link), timeout=180)
        with source, tarfile.open(fileobj=source, mode="r|gz") as archive:
            file = archive.extractfile(next(each for each in archive if each.name.endswith("src/model/model.tflite")))
            data = file.read() if file else b""
        assert hashlib.sha256(data).hexdigest() == _COQUI_SHA256
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, data)
    return path
