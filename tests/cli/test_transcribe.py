import os
import shutil
import subprocess
import sys

import pytest

from tests.support.command import edgestt, json_lines
from tests.support.data import CLIP, ROOT, SPEECH, WORDS, WRITTEN

pytestmark = pytest.mark.default_model


def test_words_go_to_standard_output_and_the_speed_to_standard_error():
    done = edgestt("transcribe", CLIP)
    (line,) = done.stderr.splitlines()
    assert done.stdout == WRITTEN + "\n" and all(part in line for part in ("RTF 0.", "native", "CPU"))


def test_json_has_the_promised_fields():
    (result,) = json_lines("transcribe", CLIP, "--format", "json", "--board", "rpi3", "--delegate", "tflite", "--live")
    assert [result[key] for key in ("file", "text", "model", "board", "delegate")] == [
        str(CLIP),
        WORDS,
        "en-small",
        "rpi3",
        "tflite",
    ]
    assert {"audio_seconds", "compute_seconds", "rtf", "device", "frontend_device", "load_seconds", "segments"} < {
        *result
    }
    assert list(result["stages"]) == [
        "read",
        "frontend",
        "acoustic",
        "transfer",
        "decode",
        "second_pass",
        "gate",
        "speakers",
    ]
    assert list(result["words"][0]) == ["word", "start", "end", "confidence", "written"]


def test_a_bad_file_does_not_stop_a_batch(tmp_path):
    (tmp_path / "a.wav").touch()
    odd_name = shutil.copy(CLIP, tmp_path / os.fsdecode(b'b "\xff".WAV'))
    done = edgestt("transcribe", tmp_path / "absent.wav", tmp_path, status=1)
    assert done.stdout == f"{odd_name}\t{WRITTEN}\n"
    assert "absent.wav: No such file" in done.stderr and "a.wav: it is empty" in done.stderr


@pytest.mark.parametrize(
    "flags", [["--threads", "0"], ["--format", "doc"], ["--beam-width", "x"], [CLIP, "--format", "srt"]]
)
def test_wrong_usage_exits_2(flags):
    assert "usage:" in edgestt("transcribe", CLIP, *flags, status=2).stderr


@pytest.mark.parametrize("form", ["srt", "vtt"])
def test_ffmpeg_reads_the_subtitles(tmp_path, needs, form):
    edgestt("transcribe", CLIP, "--output", tmp_path / f"a.{form}")
    edgestt("transcribe", SPEECH, "--format", form, "--output", f"{tmp_path}/all/")
    assert len(list(tmp_path.glob(f"all/*.{form}"))) == 6
    command = [needs("ffmpeg"), "-v", "error", "-i", tmp_path / f"a.{form}", "-f", "ass", "-"]
    (cue,) = [line for line in subprocess.check_output(command, text=True).splitlines() if line.startswith("Dialogue")]
    assert cue.replace("\\N", " ").endswith(WRITTEN)


def test_eval_counts_errors_and_reports_what_it_could_not_read(tmp_path):
    (tmp_path / "list.tsv").write_text(
        f"path\tsentence\n{CLIP}\tShe might even have been made amiable, himself.\nno.wav\tx\n"
    )
    (report,) = json_lines("eval", tmp_path / "list.tsv", "--json", status=1)
    assert [report[key] for key in ("wer", "cer", "files", "words", "failed")] == [1 / 8, 1 / 45, 1, 8, 1]


@pytest.mark.parametrize("example", ["transcribe_file", "stream", "voice_command"])
def test_the_examples_run(example):
    expected = "kitchen lights: on" if example == "voice_command" else WORDS
    assert expected in edgestt(command=[sys.executable, f"examples/{example}.py"], cwd=ROOT).stdout
