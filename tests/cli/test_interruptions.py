import json
import os
import signal

import numpy as np
import pytest

from tests.support.command import COMMAND, edgestt, started
from tests.support.data import CLIP, ENDLESS_HEADER, WORDS, WRITTEN, samples, silence

pytestmark = pytest.mark.default_model


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_what_is_done_is_kept_and_the_rest_is_called_partial(tmp_path, number):
    with started("transcribe", CLIP, "-", "-o", tmp_path / "all.json") as process:
        # A pipe holds little, so once this is written, the speech in it has been read.
        process.stdin.write(ENDLESS_HEADER + np.concatenate([samples(), silence(20)]).tobytes())
        process.stdin.flush()
        process.send_signal(number)
        assert process.wait(60) == 128 + number and b"partial" in process.stderr.read()
    kept = {path.name: json.loads(path.read_text()) for path in tmp_path.iterdir()}
    assert {name: (each["text"], each["partial"]) for name, each in kept.items()} == {
        "all.json": (WORDS, False),
        "all.partial.json": (WORDS, True),
    }


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
def test_a_batch_goes_on_with_no_standard_error(redirection):
    shell = ["sh", "-c", f'"$@" {redirection}', "sh", *COMMAND]
    assert edgestt("transcribe", CLIP, CLIP, command=shell).stdout.count(WRITTEN) == 2


def test_ctrl_c_while_it_starts(tmp_path):
    (tmp_path / "numpy.py").write_text("import os, signal, time; os.kill(os.getpid(), signal.SIGINT); time.sleep(9)")
    assert edgestt("transcribe", CLIP, status=128 + signal.SIGINT, PYTHONPATH=tmp_path).stderr == ""


def test_a_name_cannot_break_a_line_or_steer_the_terminal(tmp_path):
    (tmp_path / "a\tb\nc\x1b[2J.wav").write_bytes(CLIP.read_bytes())
    done = edgestt("transcribe", tmp_path, "--passes", 1)
    assert done.stdout == f"{tmp_path}/a\\tb\\nc\\x1b[2J.wav\t{WORDS}\n" and len(done.stderr.splitlines()) == 1


def test_paths_that_are_not_utf_8(tmp_path, small_coqui):
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    folder.mkdir()
    (folder / "m.tflite").write_bytes(small_coqui.read_bytes())
    assert edgestt(
        "transcribe", CLIP, "--model", folder / "m.tflite", "--delegate", "tflite", EDGESTT_CACHE=folder
    ).stdout


@pytest.mark.parametrize("command", [["boards"], ["boards", "rpi3"], ["models", "list"], ["doctor", "--board", "rpi3"]])
def test_tables_fit_80_columns(command):
    assert max(map(len, edgestt(*command).stdout.splitlines())) <= 80
