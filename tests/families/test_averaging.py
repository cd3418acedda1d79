import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from edgestt import ModelError
from edgestt.audio.samples import read_samples
from edgestt.delegates import start_program
from edgestt.delegates.base import DelegateOptions
from edgestt.families.averaging import ADAPTERS, with_averaged_pairs
from edgestt.families.folder import load_folder
from edgestt.families.parts import load_network, save_network
from edgestt.features import logmel
from tests.support.data import CLIP

pytestmark = pytest.mark.default_model


@pytest.fixture
def folder(whole_folder, tmp_path):
    return shutil.copytree(whole_folder, tmp_path / "mine", ignore=shutil.ignore_patterns("decoder.*", "*.scorer"))


def frames(encoder, delegate="native"):
    patches, _ = logmel.patches(read_samples(CLIP, 16000, 2.0))
    return start_program(delegate, encoder, DelegateOptions()).run(patches, encoder.initial_state()).values


def test_the_adapters_bring_the_frames_nearer_to_whispers_own(whole_folder):
    whisper = load_network(whole_folder, "encoder")
    wanted = frames(whisper).reshape(-1, 2, whisper.outputs).mean(axis=1)
    adapted = frames(load_folder(whole_folder).features.load_encoder())
    plain = frames(with_averaged_pairs(whisper, after_layer=2))
    assert np.square(adapted - wanted).mean() < 0.8 * np.square(plain - wanted).mean()


def test_new_adapters_are_not_hidden_by_a_cached_graph(folder):
    before = frames(load_folder(folder).features.load_encoder(), "tflite")
    adapters = load_network(folder, ADAPTERS)
    *others, second_last, last = adapters.layers
    save_network(folder, ADAPTERS, replace(adapters, layers=(*others, last, second_last)))
    assert not np.allclose(frames(load_folder(folder).features.load_encoder(), "tflite"), before, atol=0.01)


@pytest.mark.parametrize(("layer", "message"), [(3, "adapters do not fit"), (7, "no layer 7"), ("2", "no layer '2'")])
def test_a_wrong_layer_is_reported_with_the_folder(folder, layer, message):
    description = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(description | {"average_pairs_after": layer}))
    with pytest.raises(ModelError, match=f"mine: .*{message}"):
        load_folder(folder).features.load_encoder()


def test_missing_adapters_are_reported(folder):
    (folder / f"{ADAPTERS}.npz").unlink()
    with pytest.raises(ModelError, match=r"adapters\.npz is missing"):
        load_folder(folder).features.load_encoder()
