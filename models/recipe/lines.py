"""Made-up telephone lines."""

import io

import numpy as np
import soundfile
import soxr
from scipy.signal import butter, sosfilt

from edgestt.features.logmel import SAMPLE_RATE

_TELEPHONE_RATE = 8000
_TELEPHONE_BAND = (300, 3400)
CODECS = (("WAV", "ULAW"), ("WAV", "GSM610"), ("WAV", "IMA_ADPCM"), ("MP3", "MPEG_LAYER_III"), ("OGG", "OPUS"))


def over_telephone(samples: np.ndarray, codec: tuple[str, str]) -> np.ndarray:
    """At 8 kHz and through a lossy codec, given as libsndfile's format and subtype. It comes back at 16 kHz."""
    narrow = soxr.resample(samples, SAMPLE_RATE, _TELEPHONE_RATE)
    narrow = sosfilt(butter(2, _TELEPHONE_BAND, "bandpass", fs=_TELEPHONE_RATE, output="sos"), narrow)
    file = io.BytesIO()
    soundfile.write(file, narrow * 0.7 / np.abs(narrow).max(), _TELEPHONE_RATE, format=codec[0], subtype=codec[1])
    decoded, _ = soundfile.read(io.BytesIO(file.getvalue()), dtype="float32")
    return np.resize(soxr.resample(decoded, _TELEPHONE_RATE, SAMPLE_RATE), len(samples))
