"""Wake phrases, from Python and `listen`."""

import subprocess
import sys

import numpy as np
import pytest

from edgestt import ConfigError, Recognizer
from tests.support.command import edgestt
from tests.support.data import COMMAND_WORDS, RATE, ROOT, samples, silence
from tests.support.microphone import virtual_microphone
from tests.support.voices import flite

pytestmark = pytest.mark.default_model

WAKE = "hey computer"


@pytest.fixture(scope="module")
def called(needs):
    needs("flite")
    return flite(WAKE)


def heard(recognizer, *parts, block=1600, **options):
    audio, stream = np.concatenate(parts), recognizer.stream(**{"wake": WAKE} | options)
    for start in range(0, len(audio), block):
        stream.feed(audio[start : start + block])
    texts = [segment.text for segment in stream.finish().segments]
    return stream.take_wakings(), texts


@pytest.mark.parametrize("passes", ["recognizer", "one_pass"])
def test_only_the_command_after_the_phrase_is_heard(request, called, passes):
    before = [samples(), silence(1)]
    parts = [*before, called, silence(1), samples("command"), silence(1.5), samples()]
    (waking,), texts = heard(request.getfixturevalue(passes), *parts)
    assert (waking.wake, texts) == (WAKE, [COMMAND_WORDS])
    start = sum(map(len, before)) / RATE
    assert start < waking.start < waking.end < start + len(called) / RATE + 0.1


@pytest.mark.parametrize("voice", ["rms", "slt"])
def test_a_command_in_the_same_breath_goes_through_the_phrase_list(recognizer, called, voice):
    said = flite(f"{WAKE} turn off the light", voice)
    assert heard(recognizer, said)[1] == ["turn off the light"]
    assert heard(recognizer, said, phrases=["turn (on|off) the light"])[1] == ["turn off the light"]


@pytest.mark.parametrize("passes", ["recognizer", "one_pass"])
def test_words_of_the_example_speech_serve_as_a_wake_phrase(request, passes):
    recognizer, parts = request.getfixturevalue(passes), [samples("married"), silence(1), samples("command")]
    wakings, texts = heard(recognizer, *parts, wake="please switch on")
    assert ([each.wake for each in wakings], texts) == (["please switch on"], ["the kitchen lights"])
    assert heard(recognizer, *parts) == ([], [])


def test_listen_wakes_on_the_example_speech():
    done = edgestt("listen", "-", "--wake", "please switch on", stdin=samples("command").tobytes())
    assert done.stdout.lower().strip(".\n").endswith("the kitchen lights") and "switch" not in done.stdout


def test_the_size_of_the_blocks_changes_nothing(recognizer, called):
    parts = [called, silence(0.8), samples("command")]
    assert heard(recognizer, *parts, block=333) == heard(recognizer, *parts, block=10**6)


def test_it_wakes_before_the_audio_ends_and_sleeps_after_the_time_out(recognizer, called):
    stream = recognizer.stream(wake=["jarvis", WAKE], wake_timeout=2)
    assert not stream.is_awake
    stream.feed(np.concatenate([called, silence(0.6)]))
    assert stream.is_awake and [each.wake for each in stream.take_wakings()] == [WAKE]
    stream.feed(np.concatenate([silence(2), samples("command")]))
    assert not stream.is_awake and stream.finish().text == ""


def test_asleep_it_makes_no_text_and_runs_no_second_pass(recognizer):
    stream = recognizer.stream(wake=WAKE)
    for block in np.array_split(samples("dashwood"), 20):
        stream.feed(block)
        assert stream.partial().text == ""
    result = stream.finish()
    assert (result.text, stream.take_wakings(), result.stages.get("second_pass", 0)) == ("", [], 0)


def test_a_short_or_common_phrase_gets_a_warning(caplog):
    Recognizer(wake=["stop", "good morning", WAKE], passes=1)
    assert "'stop' is so short" in caplog.text and "'good morning' is so common" in caplog.text
    assert WAKE not in caplog.text


def test_a_negative_time_out_is_refused(recognizer):
    with pytest.raises(ConfigError, match="time-out"):
        recognizer.stream(wake=WAKE, wake_timeout=-1)


def test_a_plain_whisper_borrows_the_small_networks(tiny_folder, called):
    parts = [samples(), silence(1), called, silence(1), samples("command"), silence(1.5), samples()]
    wakings, texts = heard(Recognizer(tiny_folder, language="en"), *parts)
    assert ([each.wake for each in wakings], texts) == ([WAKE], [COMMAND_WORDS])


def test_listen_reports_the_waking_and_logs_nothing_else(called):
    audio = np.concatenate([samples(), silence(1), called, silence(1), samples("command")])
    done = edgestt("listen", "-", "--wake", f"Gadget={WAKE}", "--format", "json", stdin=audio.tobytes())
    waking, command = done.stdout.splitlines()
    assert waking.startswith('{"event": "wake", "wake": "Gadget"') and COMMAND_WORDS in command
    assert "amiable" not in done.stdout + done.stderr


@pytest.mark.slow
def test_the_example_gadget(needs, called, tmp_path):
    with (
        virtual_microphone(needs("pulseaudio"), tmp_path) as (environment, speak),
        subprocess.Popen(
            [sys.executable, ROOT / "examples/gadget.py"], env=environment, stdout=subprocess.PIPE, text=True
        ) as gadget,
    ):
        assert gadget.stdout.readline().startswith("Say")
        speak(np.concatenate([silence(1), called, silence(1), samples("command"), silence(4)]))
        gadget.terminate()
        assert gadget.stdout.read() == "Yes?\nThe light is on.\n"
