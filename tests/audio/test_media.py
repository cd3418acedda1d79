"""Recordings as people really have them: compressed, joined, damaged, with pictures and many channels."""

import csv
import subprocess

import numpy as np
import pytest
import soundfile

from edgestt import AudioError
from edgestt.audio.folders import audio_files
from edgestt.audio.reader import open_audio
from edgestt.evaluate.metrics import edit_distance
from tests.support.command import edgestt, json_lines
from tests.support.data import CLIP, RATE, SENTENCES, WORDS, samples

pytestmark = pytest.mark.default_model

CLEAN = samples() / 32768
SECONDS = len(CLEAN) / RATE


def seconds_in(path, **options):
    with open_audio(path, **options) as audio:
        return sum(map(len, audio.blocks)) / audio.sample_rate


@pytest.fixture
def ffmpeg(needs):
    return lambda *arguments: subprocess.check_output([needs("ffmpeg"), "-v", "error", *map(str, arguments)])


def test_the_shared_awkward_media(shared, recognizer, caplog):
    folder = shared / "awkward-media"
    clean = recognizer.transcribe(folder / "clean.flac")
    for row in csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t"):
        path, expected, split = folder / row["path"], row["expected"], "--split" in row["command"]
        if expected == "error":
            with pytest.raises(AudioError, match=f"{row['path']}: it is a playlist"):
                recognizer.transcribe(path)
            continue
        if expected == "whole or told":
            assert not recognizer.transcribe(path).text and "--track" in caplog.text
        result = recognizer.transcribe(path, split_channels=split, track=2 if "told" in expected else None)
        text = edgestt("listen", "-", stdin=path.read_bytes()).stdout if row["command"] == "listen" else result.text
        order = sorted if split else list
        errors = edit_distance(order(clean.text.split()), order(text.split())) / len(clean.words)
        assert errors <= (0.3 if expected == "most" else 0.15), row
        if expected.startswith("ends"):
            assert result.words[-1].end - clean.words[-1].end == pytest.approx(int(expected.split()[1]), abs=0.35)


@pytest.mark.parametrize("form", ["mp3", "ogg", "wav", "adts"])
def test_joined_files_are_read_to_the_end(tmp_path, ffmpeg, form):
    ffmpeg("-i", CLIP, "-f", form, tmp_path / "one")
    (tmp_path / "two").write_bytes((tmp_path / "one").read_bytes() * 2)
    assert seconds_in(tmp_path / "two") == pytest.approx(2 * SECONDS, abs=0.3)


def test_joined_files_of_different_shapes(tmp_path, ffmpeg, caplog):
    for form, seconds in (("mp3", 2 * SECONDS), ("wav", SECONDS)):
        ffmpeg("-i", CLIP, tmp_path / f"a.{form}", "-ar", 44_100, "-ac", 2, tmp_path / f"b.{form}")
        (tmp_path / "both").write_bytes(b"".join((tmp_path / f"{name}.{form}").read_bytes() for name in "ab"))
        assert seconds_in(tmp_path / "both") == pytest.approx(seconds, abs=0.3)
    assert "another format follows at 3.3 s" in caplog.text


def test_a_tagged_mp3_stream_and_a_bare_one_are_not_taken_for_raw_samples(ffmpeg):
    for tags in (4, 0):
        assert (
            edgestt("listen", "-", stdin=ffmpeg("-i", CLIP, "-id3v2_version", tags, "-f", "mp3", "-")).stdout
            == WORDS + "\n"
        )


def test_a_track_that_is_not_there():
    with pytest.raises(AudioError, match="no audio track 2"):
        seconds_in(CLIP, track=2)


@pytest.mark.parametrize(
    "text", ["#EXTM3U\n#EXTINF:3,\n{}\n", "ffconcat version 1.0\nfile {}\n", "\n# A list\nfile {}\n"]
)
def test_no_file_leads_to_another(tmp_path, text):
    (tmp_path / "real.wav").write_bytes(CLIP.read_bytes())
    (tmp_path / "list.mp3").write_text(text.format("real.wav"))
    with pytest.raises(AudioError, match=r"list\.mp3: it is"):
        seconds_in(tmp_path / "list.mp3")


def test_each_channel_as_a_speaker_in_every_format(tmp_path):
    call = np.zeros((8 * RATE, 2))
    call[: len(CLEAN), 1] = CLEAN
    call[2 * RATE :, 0][: len(samples("young-man"))] = samples("young-man") / 32768
    soundfile.write(path := tmp_path / "call.flac", call, RATE)
    first, second = edgestt("transcribe", path, "--split-channels", "--style", "spoken").stdout.splitlines()
    assert first == f"Speaker 2: {WORDS}" and second.startswith(f"Speaker 1: {SENTENCES['young-man'][:10]}")
    (result,) = json_lines("transcribe", path, "--split-channels", "--format", "json")
    assert [each["speaker"] for each in result["segments"]] == ["Speaker 2", "Speaker 1"]
    assert "<v Speaker 1>He" in edgestt("transcribe", path, "--split-channels", "--format", "vtt").stdout


def test_surround_sound_is_heard_at_its_centre(tmp_path, recognizer):
    film = np.random.default_rng(0).normal(0, 0.08, (len(CLEAN), 6))
    film[:, 2] = CLEAN
    soundfile.write(tmp_path / "film.wav", film, RATE)
    assert recognizer.transcribe(tmp_path / "film.wav").text == WORDS
    whole_numbers = np.round(film * 32767).astype(np.int16)
    assert [recognizer.transcribe(each, sample_rate=RATE).text for each in (film, whole_numbers)] == [WORDS] * 2


def test_tags_that_are_not_utf_8(tmp_path, ffmpeg):
    ffmpeg("-i", CLIP, "-metadata", "title=Caf_", tmp_path / "a.m4a")
    (tmp_path / "b.m4a").write_bytes((tmp_path / "a.m4a").read_bytes().replace(b"Caf_", b"Caf\xe9"))
    assert seconds_in(tmp_path / "b.m4a") == pytest.approx(SECONDS, abs=0.1)


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize(("hertz", "seconds"), [(1000, 0.3), (60, 0.08)])
def test_a_beep_or_a_thump_does_not_drown_quiet_speech(one_pass, live, hertz, seconds):
    noise = 0.9 * np.sin(np.arange(round(seconds * RATE)) * 2 * np.pi * hertz / RATE)
    assert one_pass.transcribe(np.concatenate([noise, CLEAN / 200]), sample_rate=RATE, live=live).text == WORDS


def test_a_few_samples_that_are_not_numbers_cost_a_warning(tmp_path, recognizer, caplog):
    damaged = CLEAN.copy()
    damaged[[5, 20_000, 30_000]] = np.nan, np.inf, -1e30
    soundfile.write(tmp_path / "a.wav", damaged, RATE, "FLOAT")
    assert recognizer.transcribe(tmp_path / "a.wav").text == WORDS and len(caplog.records) == 1


@pytest.mark.parametrize(("kind", "warning"), [(np.int32, "16-bit values"), (np.float32, "-1..1")])
def test_samples_on_the_wrong_scale_get_a_warning(one_pass, caplog, kind, warning):
    one_pass.transcribe(samples().astype(kind), sample_rate=RATE)
    assert warning in caplog.text


def test_folders_hold_films_and_links(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "top").mkdir()
    names = [f"a.{suffix}" for suffix in ("ac3", "avi", "flv", "m4v", "mpg", "ts", "wmv")]
    for name in [*names, "notes.txt"]:
        (tmp_path / "elsewhere" / name).touch()
    (tmp_path / "top/link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/loop").symlink_to(tmp_path / "top")
    assert [path.name for path in audio_files(tmp_path / "top")] == names
