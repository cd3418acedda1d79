import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgestt.features import logmel
from tests.support.data import samples

SPEECH = (samples() / 32768).astype(np.float32)


def by_definition(audio, earlier_peaks):
    filters = pytest.importorskip("transformers.audio_utils").mel_filter_bank(
        201, 80, 0, 8000, 16000, "slaney", "slaney"
    )
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(audio.astype(float), 520, "edge"), 400)[::160]
    power = np.abs(np.fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * np.hanning(401)[:-1])) ** 2
    levels = np.log10(np.maximum(power @ filters, 1e-20))
    lasting = np.sort(np.sort(levels, axis=1)[:, -8])[-15:][0]
    peak = min(levels.max(), lasting + 2.5)
    return (np.clip(levels - max(peak, -3, *earlier_peaks), -8, 1.5) + 5) / 4, peak


@given(
    start=st.integers(8000, 30_000),
    length=st.integers(320, 16_000),
    gain=st.sampled_from([1e-3, 0.1, 1]),
    beep=st.sampled_from([0, 5]),
    earlier_peaks=st.lists(st.integers(-5, 2), max_size=3),
)
def test_the_levels_and_the_peak_are_as_defined(start, length, gain, beep, earlier_peaks):
    audio = (gain * (SPEECH[start : start + length] + beep * np.sin(np.arange(length)))).astype(np.float32)
    levels, peak = logmel.spectrogram(audio, earlier_peaks)
    expected_levels, expected_peak = by_definition(audio, earlier_peaks)
    assert peak == pytest.approx(expected_peak, abs=0.01)
    np.testing.assert_allclose(levels, expected_levels, atol=0.01)
