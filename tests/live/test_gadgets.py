"""From speech to action: the clips of shared/default-faults, `listen --exec`, and the docs' recipes."""

import os
import re
import signal
import socket
import subprocess
import time

import numpy as np
import pytest

from edgestt import Alternative, Segment, Word
from edgestt.live import actions
from tests.support.command import edgestt, json_lines, started
from tests.support.data import ROOT, WORDS, samples, silence
from tests.support.voices import flite

pytestmark = pytest.mark.default_model

TIMER = "set a timer for (1..60) minutes"
LIGHTS = "[please] (turn|switch) {state} the kitchen light[s] -> light\n{state} = on -> 1 | off -> 0\n"


@pytest.mark.parametrize(
    ("clip", "wake", "phrases", "wakings", "texts"),
    [
        ("wake-retry.flac", "hey chatterbox", [TIMER], 2, ["set a timer for 5 minutes"]),
        ("wake-said-twice.opus", "hey chatterbox", None, 2, ["Add milk to the list."]),
        ("late-command.opus", "hey computer", None, 1, ["Add milk to the list."]),
        ("wake-tail.flac", "hey computer", None, 1, ["Turn on the kettle."]),
        ("hey-jarvis.flac", "hey jarvis", None, 1, []),
        ("one-eighty.flac", "hey computer", ["preheat the oven to (50..250,5)"], 1, ["preheat the oven to 180"]),
        (
            "two-commands.flac",
            "hey computer",
            ["turn on the kettle", TIMER],
            1,
            ["turn on the kettle", "set a timer for 5 minutes"],
        ),
    ],
)
def test_the_clips(shared, tmp_path, clip, wake, phrases, wakings, texts):
    (tmp_path / "list").write_text("\n".join(phrases or []))
    flags = ["--wake", wake, "--format", "json", *(["--phrases", tmp_path / "list"] if phrases else [])]
    lines = json_lines("listen", "-", *flags, stdin=(shared / "default-faults" / clip).read_bytes())
    assert [each["written"] for each in lines if "written" in each] == texts and len(lines) == wakings + len(texts)


def test_events_intents_and_a_follow_up(needs, tmp_path):
    needs("flite")
    (tmp_path / "list").write_text(LIGHTS)
    said = [flite("hey computer"), samples(), samples("command"), flite("turn off the kitchen light")]
    audio = np.concatenate([*(part for each in said for part in (each, silence(1.4))), silence(4), samples("command")])
    flags = ["--wake", "hey computer", "--wake-timeout", 8, "--follow-up", 3, "--phrases", tmp_path / "list"]
    lines = json_lines("listen", "-", *flags, "--format", "json", "--events", stdin=audio.tobytes())
    happenings = [each.get("event") or (each["intent"], each["slots"]["state"]) for each in lines]
    assert happenings == ["wake", "unmatched", ("light", "1"), ("light", "0"), "sleep"]
    assert 3 < lines[-1]["start"] - lines[-2]["end"] < 4.5


def test_a_failing_command_is_reported_and_the_next_one_runs(tmp_path):
    (tmp_path / "list").write_text(f"{LIGHTS}{WORDS} -> `touch pwned`")
    audio = np.concatenate([samples(), silence(1.5), samples("selfish"), silence(1.5), samples("command")])
    command = 'cat >> log; echo "$EDGESTT_INTENT/$EDGESTT_SLOT_STATE" >> log; echo noise; exit 3'
    flags = ["--phrases", "list", "--fall-back", "--exec", command]
    done = edgestt("listen", "-", *flags, stdin=audio.tobytes(), cwd=tmp_path, EDGESTT_SLOT_STATE="stale")
    assert (tmp_path / "log").read_text() == f"{WORDS}\n`touch pwned`/\nplease switch on the kitchen lights\nlight/1\n"
    assert done.stderr.count("failed with the status 3") == 2 and "noise" not in done.stdout
    assert not (tmp_path / "pwned").exists()


def test_a_slow_command_holds_nobody_up_and_the_queue_is_bounded(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(actions, "MOST_WAITING", 3)
    monkeypatch.setattr(actions, "_SLOW_SECONDS", 0.01)
    segment = Segment((Alternative((Word("a", 0, 1, 1),), 0),))
    with actions.running_for_each("until [ -e go ]; do sleep 0.01; done; cat >> log") as act:
        act(segment, "0")
        while "later ones wait" not in caplog.text:
            time.sleep(0.01)
        for text in "12345":
            act(segment, text)
        (tmp_path / "go").touch()
    assert (tmp_path / "log").read_text() == "0123" and "not run for '5'" in caplog.text


def test_a_signal_resumes_and_pauses_the_listening():
    def wait_for(text):
        while text not in (line := process.stderr.readline()):
            assert line

    def say(name):
        """When this returns, only silence is left in the pipe."""
        process.stdin.write(np.concatenate([samples(name), silence(12)]).tobytes())
        process.stdin.flush()

    with started("listen", "-", "--paused") as process:
        wait_for(b"SIGUSR1")
        for name, answer in (("command", b"again"), ("amiable", b"Paused"), ("selfish", b"again")):
            say(name)
            process.send_signal(signal.SIGUSR1)
            wait_for(answer)
        assert process.communicate()[0].decode() == f"{WORDS}\n"


def exec_in_docs(page, program):
    return re.search(rf"--exec '({program}[^']*)'", (ROOT / "docs" / page).read_text())[1]


def test_the_mqtt_recipe_against_mosquitto(needs, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    (tmp_path / "list").write_text(LIGHTS)
    with subprocess.Popen([needs("mosquitto"), "-v", "-p", port], stderr=subprocess.PIPE) as broker:
        try:
            next(line for line in broker.stderr if b"running" in line)
            subscribe = [needs("mosquitto_sub"), "-h", "127.0.0.1", "-p", port, "-t", "#", "-v", "-C", "1", "-W", "120"]
            with subprocess.Popen(subscribe, stdout=subprocess.PIPE) as subscriber:
                next(line for line in broker.stderr if b"SUBACK" in line)
                command = f"{exec_in_docs('gadgets.md', 'mosquitto_pub')} -p {port}"
                edgestt(
                    "listen", "-", "--phrases", tmp_path / "list", "--exec", command, stdin=samples("command").tobytes()
                )
                assert subscriber.stdout.read() == b"voice/light 1\n"
        finally:
            broker.terminate()


def test_dictation_is_typed_into_the_active_window(needs, tmp_path):
    needs("flite"), needs("xdotool")
    said = [
        "Hello everyone comma",
        "the train is late again",
        "period new line I am very sorry exclamation mark new line",
    ]
    audio = np.concatenate([part for text in said for part in (flite(text), silence(2.5))])
    with subprocess.Popen([needs("Xvfb"), "-displayfd", "1"], stdout=subprocess.PIPE, text=True) as screen:
        try:
            display = {"DISPLAY": f":{screen.stdout.readline().strip()}"}
            terminal = [needs("xterm"), "-geometry", "400x200+0+0", "-e", "head -n 2 > typed"]
            with subprocess.Popen(terminal, cwd=tmp_path, env=os.environ | display) as window:
                find = ["xdotool", "search", "--sync", "--onlyvisible", "--class", "xterm", "windowfocus", "--sync"]
                subprocess.run(find, env=os.environ | display, check=True, timeout=60)
                command = exec_in_docs("dictation.md", "xdotool")
                edgestt("listen", "-", "--dictation", "--exec", command, stdin=audio.tobytes(), **display)
                window.wait(30)
        finally:
            screen.terminate()
    assert (tmp_path / "typed").read_text() == "Hello everyone, the train is late again.\nI am very sorry!\n"
