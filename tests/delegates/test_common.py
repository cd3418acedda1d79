"""One suite for every delegate, against the NumPy reference."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from edgestt.delegates import NAMES, start_delegate
from edgestt.delegates.base import DelegateOptions
from edgestt.families.default import load_without_encoder
from edgestt.families.model import Model
from edgestt.network.reference import run_reference
from tests.support.networks import coqui_layers, dense, lstm

CHANCE = np.random.default_rng(0)
NETWORKS = {
    "coqui": coqui_layers(width=96),
    "odd sizes": (dense(CHANCE, 37, 5), lstm(CHANCE, 67, 37), dense(CHANCE, 131, 67, None)),
    "int8, residual": (lstm(CHANCE, 20, 20, 127, True), lstm(CHANCE, 20, 20, 7, True), dense(CHANCE, 3, 20, None)),
    "no lstm": (dense(CHANCE, 70, 9, cap=0.5), dense(CHANCE, 4, 70, None)),
    "en-small": load_without_encoder().layers,
}


@pytest.fixture(scope="module", params=[(name, network) for name in NAMES for network in NETWORKS], ids=str)
def started(request, tmp_path_factory):
    name, layers = request.param[0], NETWORKS[request.param[1]]
    if name == "opencl":
        request.getfixturevalue("opencl")
    (source := tmp_path_factory.mktemp("network") / "weights").touch()
    features = np.random.default_rng(1).normal(size=(23, layers[0].matrix.inputs)).astype(np.float32)
    model = Model("test", source, None, layers, None)
    return start_delegate(name, model, DelegateOptions(threads=2, most_steps=23)), layers, features


def assert_close(found, expected, share=0.06):
    assert found.shape == expected.shape
    assert np.linalg.norm(found - expected) <= share * np.linalg.norm(expected)


@pytest.mark.parametrize("gain", [1, 0])
def test_it_agrees_with_the_reference(started, gain):
    delegate, layers, features = started
    found = delegate.run(features * gain, delegate.initial_state())
    expected = run_reference(layers, features * gain, delegate.initial_state())
    assert_close(found.scores, expected.scores)
    assert_close(found.state, expected.state)


def test_state_carries_across_chunks_of_any_length(started):
    delegate, _, features = started
    state, parts = delegate.initial_state(), []
    for chunk in np.split(features, [1, 8, 10]):
        kept, given = state.copy(), state
        output = delegate.run(chunk, state)
        assert np.array_equal(given, kept)
        parts.append(output.scores)
        state = output.state
    assert_close(np.concatenate(parts), delegate.run(features, delegate.initial_state()).scores, 0.01)


def test_streams_on_threads_do_not_disturb_each_other(started):
    delegate, _, features = started

    def stream(gain):
        state = delegate.initial_state()
        for chunk in np.array_split(features * gain, 5):
            state = (output := delegate.run(chunk, state)).state
        return output.scores.tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(stream, range(8))) == list(map(stream, range(8)))
