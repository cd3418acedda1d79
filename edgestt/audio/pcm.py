"""Uncompressed samples: their formats, and their conversion to floats in -1..1."""

from dataclasses import dataclass

import numpy as np

from edgestt.errors import AudioError

LOWEST_RATE = 4_000
HIGHEST_RATE = 384_000
MOST_CHANNELS = 64

SAMPLE_BYTES = {"u8": 1, "s16le": 2, "s24le": 3, "s32le": 4, "f32le": 4, "f64le": 8, "mulaw": 1, "alaw": 1}
_DTYPES = {"u8": "u1", "s16le": "<i2", "s32le": "<i4", "f32le": "<f4", "f64le": "<f8"}
_LOUDEST = 2.0**31  # Some programs write floats on an integer's scale; beyond that lies garbage.


def check_shape(sample_rate: int, channels: int) -> None:
    if not LOWEST_RATE <= sample_rate <= HIGHEST_RATE:
        raise AudioError(f"the sample rate is {sample_rate} Hz; {LOWEST_RATE} to {HIGHEST_RATE} Hz are supported")
    if not 1 <= channels <= MOST_CHANNELS:
        raise AudioError(f"the audio has {channels} channels; 1 to {MOST_CHANNELS} are supported")


def is_sample(floats: np.ndarray) -> np.ndarray:
    return np.asarray(np.abs(floats) <= _LOUDEST)


def to_floats(samples: np.ndarray) -> np.ndarray:
    """Scale integers by their type's range, and leave floats as they are."""
    kind, bits = samples.dtype.kind, 8 * samples.dtype.itemsize
    if kind == "f":
        with np.errstate(over="ignore", invalid="ignore"):
            return samples.astype(np.float32, copy=False)
    if kind not in "iu" or bits > 32:
        raise AudioError(f"samples must be floats, or integers of 8, 16 or 32 bits, not {samples.dtype}")
    floats = samples.astype(np.float32)
    floats *= 0.5 ** (bits - 1)
    return np.asarray(floats - np.float32(1) if kind == "u" else floats)


def _expand_g711(codes: np.ndarray, law: str) -> np.ndarray:
    bits = codes.astype(np.int16) ^ (0xFF if law == "mulaw" else 0xD5)
    exponent, mantissa = (bits >> 4) & 7, bits & 15
    if law == "mulaw":
        size = (((mantissa << 3) + 132) << exponent) - 132
    else:
        size = np.where(exponent, ((mantissa << 3) + 132) << exponent, (mantissa << 4) + 8)
    return np.asarray(np.where(bits & 0x80, -size, size), np.int16)


@dataclass(frozen=True)
class PcmFormat:
    sample_rate: int
    channels: int
    encoding: str

    def __post_init__(self) -> None:
        check_shape(self.sample_rate, self.channels)

    @property
    def frame_bytes(self) -> int:
        return self.channels * SAMPLE_BYTES[self.encoding]


class PcmDecoder:
    """Bytes in pieces of any size to [frames, channels]; part of a frame waits for the rest."""

    def __init__(self, form: PcmFormat) -> None:
        self.form = form
        self._rest = b""

    def __call__(self, data: bytes) -> np.ndarray:
        data = self._rest + data
        whole = len(data) - len(data) % self.form.frame_bytes
        data, self._rest = data[:whole], data[whole:]
        if self.form.encoding in _DTYPES:
            samples = np.frombuffer(data, _DTYPES[self.form.encoding])
        elif self.form.encoding == "s24le":
            samples = np.pad(np.frombuffer(data, np.uint8).reshape(-1, 3), ((0, 0), (1, 0))).view("<i4")
        else:
            samples = _expand_g711(np.frombuffer(data, np.uint8), self.form.encoding)
        return to_floats(samples).reshape(-1, self.form.channels)
