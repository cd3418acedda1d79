"""What users stored with a release must open in every later one. Never change these files; add a folder."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from edgestt import Recognizer
from edgestt.families.default import ready_encoder
from edgestt.families.folder import ENCODER_STAMP, load_folder
from edgestt.lm.scorer import open_scorer
from edgestt.pipeline.board import load_board
from edgestt.system.sealed import is_intact
from tests.support.data import CLIP

V1 = Path(__file__).with_name("v1")


def test_a_profile():
    board = load_board(V1 / "board.toml")
    assert (board.threads, board.beam_width, board.chunk_seconds, board.live_chunk_seconds) == (4, 32, 1.28, 0.32)
    assert (board.hardware.read_gb_per_second, board.gpu_limits.largest_group, len(board.gpu_setup)) == (2.1, 12, 4)
    assert [each.use for each in board.delegates] == ["preferred", "preferred", "candidate"]


def test_a_scorer():
    scorer = open_scorer(V1 / "model/words.scorer", load_folder(V1 / "model").alphabet)
    assert (scorer.alpha, scorer.beta, scorer.unknown_letter) == (0.5, 1.25, 3)
    assert scorer.trie.scores(["lights", "on", "fan"]) == pytest.approx([-0.38646, -0.36497, -1.41240], abs=1e-5)


def test_a_model_folder_with_saved_tuning(tmp_path, monkeypatch):
    layers = load_folder(V1 / "model").layers
    assert [np.abs(each.matrix.weights.astype(int)).sum() for each in layers] == [1569692, 16157, 28604]
    assert is_intact(V1 / "encoder.seal", ENCODER_STAMP)

    shutil.copy(ready_encoder(), shutil.copytree(V1 / "model", tmp_path / "model"))
    shutil.copytree(V1, tmp_path / "edgestt")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    recognizer = Recognizer(tmp_path / "model", board=V1 / "board.toml")
    result = recognizer.transcribe(CLIP)
    assert (result.model, result.delegate, recognizer.threads) == ("kept", "tflite", 1)
