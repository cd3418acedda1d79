import json
import shutil

import numpy as np
import pytest

from edgestt import ModelError
from edgestt.delegates import start_program
from edgestt.delegates.base import DelegateOptions
from edgestt.families import parts
from edgestt.families.folder import load_folder
from edgestt.families.lora import adapted_layers
from edgestt.system.archive import write_archive

pytestmark = pytest.mark.default_model


@pytest.fixture
def folder(whole_folder, tmp_path):
    return shutil.copytree(whole_folder, tmp_path / "mine", ignore=shutil.ignore_patterns("encoder.*", "*.scorer"))


def stored_changes(folder):
    return dict(np.load(folder / "lora.npz"))


def test_each_matrix_gains_its_own_change_and_the_embeddings_none(whole_folder):
    whisper, tuned = parts.load_decoder(whole_folder), load_folder(whole_folder).load_decoder()
    changes = stored_changes(whole_folder)
    for number, (before, after) in enumerate(zip(adapted_layers(whisper), adapted_layers(tuned), strict=True)):
        change = changes[f"{number}.up"].astype(np.float32) @ changes[f"{number}.down"].astype(np.float32)
        rounding = after.matrix.floats() - before.matrix.floats() - change
        assert (np.abs(rounding) < 0.501 * after.matrix.scales[:, None]).all()
        assert rounding.std() < change.std()
    assert np.array_equal(tuned.network.layers[-1].matrix.weights, whisper.embeddings.weights)


def test_a_folder_that_names_no_changes_has_whispers_own_decoder(folder):
    description = json.loads((folder / "model.json").read_text())
    del description["lora"]
    (folder / "model.json").write_text(json.dumps(description))
    found, whispers = load_folder(folder).load_decoder(), parts.load_decoder(folder)
    assert np.array_equal(found.context.layers[0].matrix.weights, whispers.context.layers[0].matrix.weights)


@pytest.mark.parametrize("delegate", ["native", "tflite"])
def test_new_changes_are_not_hidden_by_the_cache(folder, delegate):
    def keys_and_values(decoder):
        program = start_program(delegate, decoder.context, DelegateOptions())
        return program.run(decoder.tail, decoder.context.initial_state()).values

    whispers = keys_and_values(parts.load_decoder(folder))
    assert not np.allclose(keys_and_values(load_folder(folder).load_decoder()), whispers, atol=0.01)
    write_archive(folder / "lora.npz", {name: 0 * factor for name, factor in stored_changes(folder).items()})
    np.testing.assert_allclose(keys_and_values(load_folder(folder).load_decoder()), whispers, atol=0.001)


@pytest.mark.parametrize(
    ("name", "factor", "message"),
    [
        ("49.up", np.zeros((512, 16)), "is not made for a decoder of 49 matrices"),
        ("3.up", np.zeros((384, 16)), "does not fit the size of the decoder's matrix 3"),
        ("3.down", np.zeros(16), "does not fit the size of the decoder's matrix 3"),
    ],
)
def test_changes_for_another_decoder_are_reported_with_the_folder(folder, name, factor, message):
    write_archive(folder / "lora.npz", stored_changes(folder) | {name: factor})
    with pytest.raises(ModelError, match=f"mine: lora.npz {message}"):
        load_folder(folder).load_decoder()


def test_missing_changes_are_reported(folder):
    (folder / "lora.npz").unlink()
    with pytest.raises(ModelError, match=r"lora\.npz is missing"):
        load_folder(folder).load_decoder()
