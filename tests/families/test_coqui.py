import subprocess
import sys

import numpy as np
import pytest

from edgestt import DelegateError, ModelError, Recognizer
from edgestt.families.coqui import read_coqui
from edgestt.families.load import load_model
from edgestt.network.layers import matrices
from edgestt.tflite.graph import Graph
from edgestt.tflite.schema import Op
from edgestt.tflite.writer import serialise
from tests.support.command import COMMAND, WITHOUT_INTERPRETER, edgestt
from tests.support.data import CLIP, WRITTEN
from tests.support.networks import coqui_layers, write_coqui_file


def test_any_width_alphabet_and_rate(tmp_path):
    path = write_coqui_file(tmp_path / "model.tflite", width=35, letters=" äßж", rate=8000)
    for found, expected in zip(load_model(path).acoustic.layers, coqui_layers(35, 5), strict=True):
        assert all(
            np.array_equal(a.weights, b.weights) for a, b in zip(matrices(found), matrices(expected), strict=True)
        )
    recognizer = Recognizer(path)
    assert (recognizer.sample_rate, recognizer.delegate) == (8000, "native")
    assert set() < set(recognizer.transcribe(CLIP).text) <= set(" äßж")


def test_an_unknown_layout_runs_as_it_is_on_tflite_alone(tmp_path, caplog):
    path = write_coqui_file(tmp_path / "model.tflite", gate_order=(0, 2, 1, 3))
    result = Recognizer(path).transcribe(CLIP)
    assert result.delegate == "tflite" and result.words and "runs as it is" in caplog.text
    with pytest.raises(DelegateError, match="only tflite"):
        Recognizer(path, delegate="native")


def test_with_no_interpreter_known_layouts_and_both_passes_run_on_native(small_coqui):
    command = [sys.executable, "-P", "-c", WITHOUT_INTERPRETER]
    text = edgestt("transcribe", CLIP, "--model", small_coqui, command=command).stdout
    assert text.strip() == Recognizer(small_coqui).transcribe(CLIP).text
    assert (
        "no TFLite interpreter" in edgestt("transcribe", CLIP, "--delegate", "tflite", command=command, status=1).stderr
    )
    done = edgestt("transcribe", CLIP, "--style", "written", command=command)
    assert done.stdout.strip() == WRITTEN and "warning" not in done.stderr


def other_kind_of_model():
    graph = Graph()
    graph.outputs = [graph.apply(Op.TANH, graph.input("image", (1, 4)))]
    return serialise(graph)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pbmm", bytes(100), "needs the .tflite file"),
        ("a.tflite", b"", "empty"),
        ("a.tflite", b"<html>Not found</html>", "not a TFLite file"),
        ("a.tflite", b"mmap lm http", "--scorer"),
        ("a.tflite", other_kind_of_model(), "not a DeepSpeech or Coqui one"),
    ],
    ids=range(5),
)
def test_other_files_are_named_for_what_they_are(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ModelError, match=f"{name}: .*{cause}"):
        load_model(tmp_path / name)


def test_a_damaged_file_is_refused_or_read(tmp_path):
    whole, chance = write_coqui_file(tmp_path / "model", width=4).read_bytes(), np.random.default_rng(0)
    outcomes = set()
    for trial in range(500):
        data = np.frombuffer(whole, np.uint8).copy()
        data[chance.integers(8, len(data), 3)] = chance.integers(0, 256, 3)
        (path := tmp_path / str(trial)).write_bytes(data[: chance.integers(9, len(data)) if trial % 10 == 0 else None])
        try:
            outcomes.add(bool(read_coqui(path).rebuilt))
        except ModelError:
            outcomes.add(None)
    assert outcomes == {True, False, None}


def test_a_check_that_is_killed_blames_the_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(subprocess, "run", lambda *args, **named: subprocess.CompletedProcess([], -9, b"", b""))
    with pytest.raises(ModelError, match="memory ran out"):
        load_model(write_coqui_file(tmp_path / "model.tflite"))


def test_a_full_size_models_first_run_fits_a_small_board(trained_coqui, tmp_path):
    measure = "import resource, subprocess, sys; subprocess.run(sys.argv[1:]); print(resource.getrusage(-1).ru_maxrss)"
    command = [sys.executable, "-c", measure, *COMMAND]
    done = edgestt("transcribe", CLIP, "--model", trained_coqui, command=command, EDGESTT_CACHE=tmp_path)
    assert "RTF" in done.stderr and int(done.stdout.split()[-1]) * 1024 <= 350e6
