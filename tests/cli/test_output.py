"""Where `transcribe` writes, and that it costs the user no file."""

import json
import shutil
import signal
import subprocess

import numpy as np
import pytest

from tests.support.command import edgestt, started
from tests.support.data import CLIP, ENDLESS_HEADER, WORDS, WRITTEN, samples, silence

pytestmark = pytest.mark.default_model


def test_output_never_costs_the_user_a_file(tmp_path):
    audio, other, notes = (
        shutil.copy(CLIP, tmp_path / "a.wav"),
        shutil.copy(CLIP, tmp_path / "a.mp3"),
        tmp_path / "notes",
    )
    notes.write_text("keep")
    (tmp_path / "bad.wav").touch()
    assert "also an input" in edgestt("transcribe", audio, "-o", audio, status=1).stderr
    assert "holds audio" in edgestt("transcribe", "-o", audio, other, status=1).stderr
    assert "both be written" in edgestt("transcribe", audio, other, "-o", tmp_path, status=1).stderr
    edgestt("transcribe", tmp_path / "bad.wav", "-o", notes, "--overwrite", status=1)
    assert (audio.read_bytes(), notes.read_text()) == (CLIP.read_bytes(), "keep")


@pytest.mark.parametrize("suffix", ["m4a", "webm", "mp3", "ul"])
def test_no_kind_of_recording_is_overwritten(tmp_path, needs, suffix):
    recording = tmp_path / f"a.{suffix}"
    subprocess.run([needs("ffmpeg"), "-v", "error", "-i", CLIP, "-id3v2_version", "0", recording], check=True)
    before = recording.read_bytes()
    assert "would be lost" in edgestt("transcribe", "--overwrite", "-o", recording, CLIP, status=1).stderr
    assert recording.read_bytes() == before


def test_a_replaced_file_keeps_its_mode(tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("caf\u00e9\n", "utf-16")
    notes.chmod(0o600)
    edgestt("transcribe", CLIP, "-o", notes, "--overwrite")
    assert (notes.read_text(), notes.stat().st_mode & 0o777) == (WRITTEN + "\n", 0o600)


def test_a_file_that_exists_is_refused_before_any_work(tmp_path):
    (tmp_path / "talk.txt").write_text("corrected")
    flags = ("-o", tmp_path / "talk.srt", "-o", tmp_path / "talk.txt", "--model", "not-even-loaded")
    assert "--overwrite" in edgestt("transcribe", CLIP, *flags, status=1).stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"talk.txt": "corrected"}


def test_a_folder_is_resumed(tmp_path):
    recordings, texts = tmp_path / "recordings", tmp_path / "texts"
    for folder in (recordings, texts):
        folder.mkdir()
    for name in ("done", "interrupted"):
        shutil.copy(CLIP, recordings / f"{name}.wav")
    kept = {"done.txt": "corrected", "interrupted.partial.txt": "He"}
    for name, text in kept.items():
        (texts / name).write_text(text)
    assert "skipped 1 of 2" in edgestt("transcribe", recordings, "-o", texts).stderr
    assert {path.name: path.read_text() for path in texts.iterdir()} == kept | {"interrupted.txt": f"{WRITTEN}\n"}
    assert "skipped 2 of 2" in edgestt("transcribe", recordings, "-o", texts).stderr
    edgestt("transcribe", recordings, "-o", texts, "-o", tmp_path / "all.json")
    assert (texts / "done.txt").read_text() == "corrected" and (tmp_path / "all.json").read_text().count("\n") == 2
    edgestt("transcribe", recordings, "-o", texts, "--overwrite")
    assert (texts / "done.txt").read_text() == f"{WRITTEN}\n"


@pytest.mark.parametrize(("name", "is_interrupted"), [("talk", False), ("talk.partial", True)])
def test_a_file_that_is_saved_during_the_work_stays(tmp_path, name, is_interrupted):
    with started("transcribe", "-", "-o", tmp_path / "talk.txt") as process:
        process.stdin.write(ENDLESS_HEADER + np.concatenate([samples(), silence(20)]).tobytes())
        process.stdin.flush()
        (tmp_path / f"{name}.txt").write_text("mine")
        if is_interrupted:
            process.send_signal(signal.SIGINT)
            process.wait(60)
        process.communicate()
    found = {path.stem: path.read_text() for path in tmp_path.iterdir()}
    assert found == {name: "mine", f"{name}-2": f"{WRITTEN}\n"}


def test_each_output_is_written_in_its_own_format(tmp_path):
    outputs = [f"--output={tmp_path}/{name}" for name in ("a.txt", "a.srt", "a.jsonl", "folder/")]
    done = edgestt("transcribe", CLIP, *outputs, "-o", "-", "--format", "vtt")
    assert done.stdout.startswith("WEBVTT") and done.stdout == (tmp_path / "folder/amiable.vtt").read_text()
    assert (tmp_path / "a.txt").read_text() == f"{WRITTEN}\n" and "--style" not in done.stderr
    assert (tmp_path / "a.srt").read_text().startswith("1\n00:00")
    assert json.loads((tmp_path / "a.jsonl").read_text())["text"] == WORDS
    twice = ("-o", tmp_path / "b.txt", "-o", f"{tmp_path}/folder/../b.txt")
    assert "give it once" in edgestt("transcribe", CLIP, *twice, status=1).stderr


@pytest.mark.parametrize("name", ["talk.docx", "talk.PDF", "talk.csv", "talk.mp3"])
def test_a_format_that_we_do_not_write_is_refused(tmp_path, name):
    assert ".srt" in edgestt("transcribe", CLIP, "-o", tmp_path / name, status=1).stderr
    assert list(tmp_path.iterdir()) == []


def test_the_spoken_form_can_be_asked_for():
    assert edgestt("transcribe", CLIP, "--style", "spoken").stdout == f"{WORDS}\n"
