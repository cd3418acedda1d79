"""What users stored with a release must open in every later one. Never change these files; add a folder."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from edgestt import Recognizer
from edgestt.decoding.phrases.syntax import PhraseList
from edgestt.decoding.vocabulary import Vocabulary
from edgestt.families.folder import load_folder
from edgestt.families.folder_v1 import ENCODER_STAMP
from edgestt.home.names import read_home
from edgestt.lm.load import open_scorer
from edgestt.lm.walker import parse
from edgestt.network.reference import run_reference
from edgestt.output.formats import FORMATS
from edgestt.output.saved import read_transcripts
from edgestt.pipeline.frontend import EncoderFrontend
from edgestt.placement.board import load_board
from edgestt.placement.placement import Placement
from edgestt.system.sealed import is_intact
from edgestt.tflite.interpreter import has_xnnpack
from tests.support.ctc import ENGLISH, SPELLER
from tests.support.data import CLIP, samples

V1 = Path(__file__).with_name("v1")
V2 = Path(__file__).with_name("v2")
V3 = Path(__file__).with_name("v3")
V4 = Path(__file__).with_name("v4")


def test_a_profile():
    board = load_board(V1 / "board.toml")
    assert (board.threads, board.beam_width, board.chunk_seconds, board.live_chunk_seconds) == (4, 32, 1.28, 0.32)
    assert (board.hardware.read_gb_per_second, board.gpu_limits.largest_group, len(board.gpu_setup)) == (2.1, 12, 4)
    assert [each.use for each in board.delegates] == ["preferred", "preferred", "candidate"]


def test_a_profile_of_version_2():
    assert [load_board(each / "board.toml").passes for each in (V1, V2)] == [2, 1]
    assert load_board(V2 / "board.toml").live_window_seconds == 1.12


def test_a_profile_of_version_3_and_the_placement_of_older_ones():
    assert load_board(V3 / "board.toml").placement["encoder"] == ["native", "tflite"]
    for folder in (V1, V2):
        placement = load_board(folder / "board.toml").placement
        assert [placement[role][0] for role in ("acoustic", "encoder", "decoder")] == ["native", "tflite", "native"]


def test_a_profile_of_version_4_and_the_default_model_of_older_ones():
    board = load_board(V4 / "board.toml")
    assert (board.models[:2], board.placement["joint"]) == (["en-small", "parakeet"], ["native", "tflite"])
    assert [load_board(each / "board.toml").models[0] for each in (V1, V2, V3)] == ["en-small"] * 3


def test_a_phrase_list():
    grammar = PhraseList.read(V1 / "phrases.txt")(Vocabulary(ENGLISH, SPELLER))
    said = ["turn off the lights", "set a timer for fifteen minutes please", "wake me at seven thirty", "stop"]
    assert [len(parse(grammar, each.split(), each.split())) for each in said] == [1] * 4


def test_a_home():
    assert read_home(V1 / "home.json").entities == {"Desk Lamp": ["light"], "Garage": ["cover", "lock"]}


def test_a_scorer():
    scorer = open_scorer(V1 / "model/words.scorer", load_folder(V1 / "model").alphabet)
    assert (scorer.alpha, scorer.beta, scorer.unknown_letter) == (0.5, 1.25, 3)
    assert scorer.trie.scores(["lights", "on", "fan"]) == pytest.approx([-0.38646, -0.36497, -1.41240], abs=1e-5)


def test_the_weights_of_a_model_folder():
    layers = load_folder(V1 / "model").acoustic.layers
    assert [np.abs(each.matrix.weights.astype(int)).sum() for each in layers] == [1569692, 16157, 28604]
    assert is_intact(V1 / "encoder.seal", ENCODER_STAMP)


def scores_of(folder):
    model = load_folder(folder)
    placement = Placement(model, load_board("generic"), delegate="tflite")  # Where the scores were made.
    features = EncoderFrontend(model.features, placement).stream(live=True)
    steps = np.concatenate([*features.push((samples()[:40_000] / 32768).astype(np.float32)), *features.finish()])
    return run_reference(model.acoustic, steps, model.acoustic.initial_state()).values


@pytest.mark.parametrize(("folder", "scores_folder"), [(V1, V1), (V2, V1), (V3, V3)])
def test_a_whole_model_folder_gives_the_scores_that_it_gave(folder, scores_folder):
    expected = np.load(scores_folder / "whole-model-scores.npy").astype(np.float32)
    assert np.linalg.norm(scores_of(folder / "whole-model")[::4] - expected) < 0.005 * np.linalg.norm(expected)


def test_a_transducers_folder_gives_the_frames_that_it_gave():
    transducer = load_folder(V4 / "transducer").load_transducer()
    rows = np.sin(np.arange(6 * transducer.subsampling.inputs, dtype=np.float32)).reshape(6, -1)
    for network in (transducer.subsampling, transducer.encoder, transducer.prediction, transducer.joint):
        rows = run_reference(network, rows, network.initial_state()).values
    assert rows == pytest.approx(np.load(V4 / "transducer-scores.npy"), abs=1e-3)


def test_the_classifiers_of_a_folder():
    assert load_folder(V4 / "transducer").classifiers["speech: transducer"].weights == {"bias": 1.5, "letters": 0.25}


def test_a_speaker_head():
    result = Recognizer(V3 / "whole-model").transcribe(CLIP, speakers=1)
    assert {word.speaker for word in result.words} == {"Speaker 1"}


@pytest.mark.parametrize(("folder", "delegate"), [(V1, "tflite"), (V2, "native")])
def test_saved_tuning(tmp_path, monkeypatch, folder, delegate):
    shutil.copytree(folder, tmp_path / "edgestt")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    recognizer = Recognizer(V1 / "whole-model", board=V1 / "board.toml")
    result = recognizer.transcribe(CLIP)
    assert (result.model, result.delegate, recognizer.threads) == ("kept", delegate, 1)
    assert result.placement["encoder"] == delegate or not has_xnnpack()


@pytest.mark.parametrize(("folder", "speakers"), [(V1, ()), (V2, ()), (V3, ("Speaker 1", "Speaker 2"))])
def test_a_result(folder, speakers):
    stored = json.loads((folder / "result.json").read_text())
    (transcript,) = read_transcripts((folder / "result.json").read_text())
    again = json.loads(FORMATS["json"].write(transcript))
    for name in ("words", "segments"):
        assert all(old.items() <= new.items() for old, new in zip(stored.pop(name), again[name], strict=True))
    assert stored.items() <= again.items() and transcript.result.speakers == speakers and len(again["words"]) > 10
