"""Fill a backlog from a microphone or a pipe."""

import contextlib
import importlib
import threading
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from edgestt.audio.pcm import PcmFormat
from edgestt.audio.reader import open_audio
from edgestt.errors import AudioError
from edgestt.live.backlog import Backlog

_BLOCK_SECONDS = 0.04
_DRIVER_BUFFER_SECONDS = 0.2
_USUAL_CHANNELS = 2  # Sound servers offer dozens. Two are enough to find a microphone wired to either side.


def _sounddevice() -> Any:
    try:
        return importlib.import_module("sounddevice")
    except ImportError as error:
        raise AudioError("the microphone needs sounddevice: pip install sounddevice, or pipe in `arecord`") from error
    except OSError as error:
        raise AudioError(f"the microphone needs PortAudio ({error}): apt install libportaudio2") from error


def microphones() -> list[dict[str, Any]]:
    """PortAudio's record of each input device, with `is_default` added."""
    library = _sounddevice()
    found = [each for each in library.query_devices() if each["max_input_channels"]]
    if not found:
        raise AudioError("no microphone was found; plug one in, and check that you are in the audio group")
    return [each | {"is_default": each["index"] == library.default.device[0]} for each in found]


def _choose(choice: str | None) -> dict[str, Any]:
    found = microphones()
    if choice is None:
        return max(found, key=lambda each: each["is_default"])
    exact = [each for each in found if choice in (str(each["index"]), each["name"])]
    matches = exact or [each for each in found if not choice.isdigit() and choice.lower() in each["name"].lower()]
    if len(matches) != 1:
        raise AudioError(f"{len(matches)} microphones match {choice!r}; `edgestt listen --list-devices` shows them")
    return matches[0]


@contextlib.contextmanager
def recording(backlog: Backlog, choice: str | None, rate: int | None, channels: int | None) -> Iterator[str]:
    """Record at the device's own rate, unless one is given. Yields a description of the device."""
    library, device = _sounddevice(), _choose(choice)
    backlog.sample_rate = rate = rate or round(device["default_samplerate"])
    channels = channels or min(device["max_input_channels"], _USUAL_CHANNELS)
    heard_at = time.monotonic()

    def arrived(block: np.ndarray, frames: int, times: object, status: Any) -> None:
        nonlocal heard_at
        before, heard_at = heard_at, time.monotonic()
        if status.input_overflow:  # The driver does not say how much it dropped, so the clock must.
            backlog.lose(max(heard_at - before - _BLOCK_SECONDS, _BLOCK_SECONDS))
        backlog.put(block.copy(), wait=False)

    def stopped() -> None:
        backlog.end(AudioError(f"{device['name']} stopped recording; was it unplugged?"))

    shape = {"samplerate": rate, "channels": channels, "blocksize": round(rate * _BLOCK_SECONDS), "dtype": "float32"}
    try:
        stream = library.InputStream(
            device=device["index"], latency=_DRIVER_BUFFER_SECONDS, callback=arrived, finished_callback=stopped, **shape
        )
        with contextlib.closing(stream):  # Stopping it first would wait for a device that has gone.
            stream.start()
            yield f"{device['name']} ({rate} Hz, {channels} {'channels' if channels > 1 else 'channel'})"
    except library.PortAudioError as error:
        raise AudioError(f"cannot record from {device['name']}: {error}; is another program using it?") from error


@contextlib.contextmanager
def reading(backlog: Backlog, source: str, raw: PcmFormat) -> Iterator[str]:
    """Read raw samples, or audio that says its own format."""

    def read() -> None:
        try:
            with open_audio(source, raw) as audio:
                backlog.sample_rate = audio.sample_rate
                size = round(audio.sample_rate * 4 * _BLOCK_SECONDS)
                for block in audio.blocks:
                    for start in range(0, len(block), size):
                        backlog.put(block[start : start + size], wait=True)
            backlog.end()
        except Exception as error:  # It is raised again in the thread that listens.
            backlog.end(error)

    threading.Thread(target=read, daemon=True).start()
    yield "standard input" if source == "-" else source
