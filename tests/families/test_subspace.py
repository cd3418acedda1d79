import shutil
from dataclasses import replace

import numpy as np
import pytest

from edgestt import ModelError
from edgestt.decoding.attention.state import SHORTLIST, AttentionDecoder
from edgestt.delegates import start_program
from edgestt.delegates.base import DelegateOptions
from edgestt.families.folder import load_folder
from edgestt.families.load import load_model
from edgestt.features import logmel
from edgestt.features.frames import EncoderFrames
from edgestt.system.archive import write_archive
from tests.support.data import samples

pytestmark = pytest.mark.default_model

TEXT = " He might even have been made amiable himself, said Mrs. Dashwood of Norland."


def logits(model, **changes):
    """For each token of a text, only part of which was said."""
    encoder, decoder = model.features.load_encoder(), model.load_decoder()
    networks = (encoder, replace(decoder.network, **changes), decoder.context)
    encoding, *programs = (start_program("native", each, DelegateOptions()) for each in networks)
    patches, _ = logmel.patches(np.resize(samples() / np.float32(32768), 200 * logmel.BLOCK_SAMPLES))
    frames = EncoderFrames(encoding.run(patches, encoder.initial_state()).values, 0.0, frame_seconds=0.04)
    placed = AttentionDecoder(decoder, *programs)
    state = placed.begin(frames)
    return placed.run([*state.sot_sequence, *decoder.tokenizer.encode(TEXT)], state.cache.empty_state)[0]


@pytest.mark.parametrize("name", ["en-small", "en-tiny"])
def test_the_likeliest_tokens_stay_exact_and_the_rest_err_little_more(cached_model, name):
    model = load_model(cached_model(name))
    exact, found = logits(model), logits(model, shortlist=SHORTLIST)
    without = logits(model, shortlist=SHORTLIST, subspace=None)
    best = exact.argmax(axis=1)[:, None]
    np.testing.assert_allclose(np.take_along_axis(found, best, 1), np.take_along_axis(without, best, 1), atol=1e-3)
    assert np.std(found - without) > 0.1 and np.std(found - exact) < 1.4 * np.std(without - exact)


@pytest.fixture
def folder(whole_folder, tmp_path):
    return shutil.copytree(whole_folder, tmp_path / "mine", ignore=shutil.ignore_patterns("*.scorer"))


def test_a_new_subspace_is_not_hidden_by_the_cache(folder):
    before = logits(load_folder(folder), shortlist=SHORTLIST)
    arrays = dict(np.load(folder / "subspace.npz"))
    write_archive(folder / "subspace.npz", arrays | {"down": -arrays["down"], "up": -arrays["up"]})
    assert np.std(logits(load_folder(folder), shortlist=SHORTLIST) - before) < 0.2


@pytest.mark.parametrize(
    ("mean", "message"), [(np.zeros(384, np.float32), "does not fit"), (np.full(512, np.nan, np.float32), "is damaged")]
)
def test_a_wrong_subspace_is_refused(folder, mean, message):
    write_archive(folder / "subspace.npz", dict(np.load(folder / "subspace.npz")) | {"mean": mean})
    with pytest.raises(ModelError, match=f"mine: subspace.npz {message}"):
        load_folder(folder).load_decoder()
