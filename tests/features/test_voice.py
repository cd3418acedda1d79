import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgestt.features.spectrum import FilterBank
from edgestt.features.voice import VoiceFeatures
from tests.support.data import samples

BAND_EDGES = [2, 4, 6, 8, 10, 13, 16, 19, 23, 27, 32, 38, 45, 53, 61, 70, 80]


def blocks_of(rate):
    speech = (samples() / 32768).astype(np.float32)
    size = VoiceFeatures(rate).block_samples
    return speech[: 30 * size].reshape(30, size)


def by_definition(blocks):
    frames = blocks.astype(float).reshape(len(blocks), 4, -1)
    size = frames.shape[2]
    power = np.abs(np.fft.rfft(frames * np.hanning(size + 1)[:-1])) ** 2 / size
    bands = np.stack([part.sum(axis=2) for part in np.split(power, BAND_EDGES, axis=2)[1:-1]], axis=2) + 1e-10
    for at in range(len(blocks)):
        floor = bands[max(0, at - 23) : at + 1].mean(axis=1).min(axis=0)
        yield np.log10(bands[[max(0, at - 1), at]] / floor).ravel()


@pytest.mark.parametrize("rate", [4_000, 16_000])
def test_each_band_is_measured_against_its_quietest_in_two_seconds(rate):
    blocks = blocks_of(rate)
    assert VoiceFeatures(rate)(blocks) == pytest.approx(np.array(list(by_definition(blocks))), abs=0.01)


@given(st.sets(st.integers(1, 29), max_size=5))
def test_how_the_blocks_arrive_changes_nothing(cuts):
    blocks, features = blocks_of(16_000), VoiceFeatures(16_000)
    found = np.concatenate([features(part) for part in np.split(blocks, sorted(cuts))])
    assert np.array_equal(found, VoiceFeatures(16_000)(blocks))


def test_a_filter_bank_is_its_matrix():
    chance = np.random.default_rng(0)
    matrix, spectra = chance.random((7, 20)) * (chance.random((7, 20)) < 0.2), chance.random((5, 20))
    matrix[3] = 0
    assert FilterBank(matrix)(spectra) == pytest.approx(spectra @ matrix.T, abs=1e-5)
