import numpy as np
import pytest

from edgestt.audio.resample import Resampler


def resampled(audio, rate):
    resampler = Resampler(rate, 16_000)
    return np.concatenate([*map(resampler.push, np.array_split(audio.astype(np.float32), 13)), resampler.finish()])


soxr = pytest.importorskip("soxr")


@pytest.mark.parametrize("rate", [8000, 11_025, 22_050, 44_100, 44_101, 48_000, 192_000])
def test_it_agrees_with_soxr(rate):
    time = np.arange(rate) / rate
    audio = sum(np.sin(2 * np.pi * hertz * time) for hertz in (130, 1000, 3100)) * np.hanning(rate) / 3
    np.testing.assert_allclose(resampled(audio, rate), soxr.resample(audio, rate, 16_000), atol=1e-3)


def test_high_tones_do_not_fold_into_speech():
    tone = np.sin(2 * np.pi * 9000 * np.arange(48_000) / 48_000)
    assert np.abs(resampled(tone, 48_000)[100:-100]).max() < 1e-3
