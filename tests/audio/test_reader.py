import csv
import os
import subprocess
import threading

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from edgestt import AudioError
from edgestt.audio.reader import open_audio
from tests.support.command import json_lines
from tests.support.data import CLIP, WORDS, cer, resampled, samples

CLEAN = samples() / 32768
WAV = CLIP.read_bytes()


def read(path):
    with open_audio(path) as audio:
        return np.concatenate([*audio.blocks] or [np.empty((0, 1))])


def test_the_shared_awkward_files(shared, recognizer, caplog):
    folder = shared / "awkward-audio"
    clean = recognizer.transcribe(folder / "clean.wav").text
    assert clean == "a voice from beyond the world was calling"
    for row in csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t"):
        caplog.clear()
        if row["expected"] == "error":
            with pytest.raises(AudioError, match=row["path"]):
                recognizer.transcribe(folder / row["path"])
            continue
        text = recognizer.transcribe(folder / row["path"]).text
        if row["expected"] == "prefix":
            assert cer(clean[:12], text[:12]) <= 0.3 and "cut short" in caplog.text
        elif row["expected"] == "nothing":
            assert text == "", row
        else:
            assert cer(clean, text) <= {"same": 0.1, "close": 0.3}[row["expected"]], row


@pytest.mark.parametrize(
    "subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW", "ALAW", "IMA_ADPCM"]
)
@pytest.mark.parametrize("channels", [1, 2])
def test_samples_equal_libsndfiles(tmp_path, subtype, channels):
    soundfile.write(tmp_path / "a.wav", np.outer(CLEAN, [1, -0.5][:channels]), 22_050, subtype)
    expected = soundfile.read(tmp_path / "a.wav", dtype="float32", always_2d=True)[0]
    np.testing.assert_allclose(read(tmp_path / "a.wav"), expected, atol=1e-7)


@pytest.mark.parametrize("size", [0, 3200, 0x7FFF_FFFF, 0x8000_0000, 0xFFFF_FFFF])
def test_sizes_left_by_pipes_and_killed_recorders(tmp_path, size):
    (tmp_path / "a").write_bytes(
        WAV[:4] + size.to_bytes(4, "little") + WAV[8:40] + size.to_bytes(4, "little") + WAV[44:]
    )
    assert np.array_equal(read(tmp_path / "a")[:, 0], CLEAN)


@pytest.mark.parametrize(
    ("rate", "change"),
    [
        (8000, lambda x: x),
        (11_025, lambda x: x / 60),
        (96_000, lambda x: x + 0.3),
        (48_000, lambda x: np.outer(x, [1, -1])),
        (44_100, lambda x: np.outer(x, [0, 0, 0, 0, 0, 1, 0, -0.9]) + np.eye(8)[0] / 2),
    ],
)
def test_odd_recordings_give_the_same_words(tmp_path, recognizer, rate, change):
    soundfile.write(tmp_path / "a.flac", change(resampled(CLEAN, rate)), rate)
    assert recognizer.transcribe(tmp_path / "a.flac").text == WORDS


@pytest.mark.parametrize("suffix", ["mp3", "opus", "m4a", "webm"])
def test_compressed_audio_is_known_by_content_even_in_a_named_pipe(tmp_path, needs, recognizer, suffix):
    subprocess.run([needs("ffmpeg"), "-v", "error", "-i", CLIP, tmp_path / f"a.{suffix}"], check=True)
    os.mkfifo(pipe := tmp_path / "pipe.wav")
    threading.Thread(target=pipe.write_bytes, args=[(tmp_path / f"a.{suffix}").read_bytes()], daemon=True).start()
    assert recognizer.transcribe(pipe).text == WORDS


def test_what_only_looks_like_audio(tmp_path):
    (tmp_path / "a.m4a").write_bytes(b"\0\0\0\x20ftypM4A " + bytes(100))
    with pytest.raises(AudioError, match=r"a\.m4a: it (is not audio|has no audio)"):
        read(tmp_path / "a.m4a")


def test_standard_input():
    assert json_lines("transcribe", "-", "--format", "json", stdin=WAV)[0]["text"] == WORDS


@given(st.dictionaries(st.integers(4, 43), st.integers(0, 255), max_size=3), st.integers(0, 400))
def test_a_damaged_header_gives_samples_or_an_error(tmp_path_factory, changes, length):
    path = tmp_path_factory.getbasetemp() / "damaged.wav"
    path.write_bytes(bytes(changes.get(at, byte) for at, byte in enumerate(WAV[:length])))
    try:
        assert np.isfinite(read(path)).all()
    except AudioError as error:
        assert str(error).startswith(str(path)) and "\n" not in str(error)


def test_a_codecs_short_blocks_are_joined_and_none_is_lost(tmp_path):
    path = tmp_path / "long.flac"
    soundfile.write(path, np.tile(samples(), 3), 16_000)
    with open_audio(path) as audio:
        blocks = list(audio.blocks)
    assert len(blocks) > 1 and all(len(block) >= 16_000 for block in blocks[:-1])
    assert np.array_equal(np.concatenate(blocks)[:, 0], np.tile(CLEAN, 3))
