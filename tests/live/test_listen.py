import json
import signal
import time
import types

import numpy as np
import pytest

from edgestt.live import backlog, listener, sources
from tests.support.command import edgestt, json_lines, started
from tests.support.data import CLIP, RATE, WORDS, WRITTEN, cer, resampled, samples, silence
from tests.support.microphone import virtual_microphone

pytestmark = pytest.mark.default_model

TWICE = np.concatenate([samples(), silence(1.5), samples()])


def listening(*flags, **options):
    process = started("listen", *flags, **options)
    while b"Listening" not in (line := process.stderr.readline()):
        assert line
    return process


def test_raw_samples_in_any_format_give_a_line_for_each_utterance():
    audio = np.outer(resampled(TWICE / 32768, 48_000), [0, 1]).astype("<f4")
    flags = ["--rate", 48_000, "--channels", 2, "--sample-format", "FLOAT_LE", "--format", "json"]
    first, second = json_lines("listen", "-", *flags, stdin=audio.tobytes())
    assert first["text"] == second["text"] == WORDS
    assert second["start"] - first["start"] == pytest.approx(len(samples()) / RATE + 1.5, abs=0.1)


def test_wav_on_the_pipe_says_its_own_format():
    assert edgestt("listen", "-", "--rate", 8000, stdin=CLIP.read_bytes()).stdout == WORDS + "\n"


def test_finals_are_flushed_and_ctrl_c_finishes_the_last_utterance():
    with listening("-") as process:
        process.stdin.write(TWICE.tobytes())
        process.stdin.flush()
        assert process.stdout.readline().decode() == WORDS + "\n"
        time.sleep(1)  # For the pipe to empty.
        process.send_signal(signal.SIGINT)
        assert process.stdout.read().endswith(b" amiable himself\n") and process.wait(60) == 0


def test_through_portaudio_on_a_virtual_microphone(needs, tmp_path):
    with virtual_microphone(needs("pulseaudio"), tmp_path) as (environment, speak):
        assert "default" in edgestt("listen", "--list-devices", **environment).stdout
        assert "0 microphones match" in edgestt("listen", "--device", "usb", status=1, **environment).stderr
        with listening("--device", "virtual", "--format", "json", env=environment) as process:
            speak(np.concatenate([silence(1), samples(), silence(1)]))
            process.send_signal(signal.SIGINT)
            # The speech falls at a different place in the windows each time.
            assert cer(WORDS, json.loads(process.stdout.read())["text"]) < 0.25 and process.wait(60) == 0


def test_a_slow_board_drops_partials_then_the_second_pass_and_counts_lost_audio(recognizer, monkeypatch, caplog):
    queue, finals, statuses = backlog.Backlog(), [], []
    queue.sample_rate = RATE
    audio = np.concatenate([samples(), silence(9), samples(), silence(40)])
    for block in audio[: 40 * RATE].reshape(-1, 4000, 1):
        queue.put(block, wait=False)
    queue.end()
    # A clock by which the first seconds take three times too long, and the rest no time.
    monkeypatch.setattr(listener, "time", type("Clock", (), {"monotonic": lambda: 1 + 0.75 * min(len(statuses), 14)}))
    hearing = listener.Listener(recognizer, lambda segment, _: finals.append(segment.written), statuses.append)
    hearing.listen(queue)
    assert finals == [WORDS, WRITTEN] and hearing.lost_seconds == 10 and "lost 10.00 s" in caplog.text
    assert statuses[0].partial and statuses[5].partial is None and statuses[-1].partial
    assert "4.2 s behind, so the second pass is left out" in caplog.text and "beam" not in caplog.text


def test_a_microphone_that_stalls_or_is_unplugged_is_opened_again(monkeypatch, caplog):
    device = {"index": 0, "name": "USB (hw:1,0)", "max_input_channels": 1, "default_samplerate": RATE}
    listings, callbacks = [[device], [], [device | {"name": "USB (hw:2,0)"}]], []

    def open_stream(callback, **settings):
        callbacks.append(callback)
        callback(np.full((10, 1), len(callbacks), np.float32), 10, None, types.SimpleNamespace(input_overflow=False))
        return types.SimpleNamespace(start=lambda: None, close=lambda: None, active=True)

    library = types.SimpleNamespace(
        query_devices=lambda: listings[0],
        default=types.SimpleNamespace(device=[0]),
        InputStream=open_stream,
        PortAudioError=OSError,
        _terminate=lambda: None,
        _initialize=lambda: len(listings) > 1 and listings.pop(0),
    )
    monkeypatch.setattr(sources, "_sounddevice", lambda: library)
    monkeypatch.setattr(sources, "_WATCH_SECONDS", 0.01)
    monkeypatch.setattr(sources, "_STALL_SECONDS", 0.1)
    queue = backlog.Backlog()
    with sources.recording(queue, None, None, None):
        assert [queue.get(30)[0, 0] for _ in range(3)] == [1, 0, 2]
    assert "has stopped recording" in caplog.text
