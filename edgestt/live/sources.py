"""Fill a backlog from a microphone or a pipe."""

import contextlib
import importlib
import logging
import re
import threading
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from edgestt.audio.pcm import PcmFormat
from edgestt.audio.reader import open_audio
from edgestt.errors import AudioError
from edgestt.live.backlog import Backlog
from edgestt.system.extras import install_hint

_BLOCK_SECONDS = 0.08  # The gate's own step. Shorter blocks would only wake us more often.
_DRIVER_BUFFER_SECONDS = 0.25
_USUAL_CHANNELS = 2  # Sound servers offer dozens. Two are enough to find a microphone wired to either side.
_WATCH_SECONDS = 1.0
_STALL_SECONDS = 3.0
_CARD_NUMBERS = re.compile(r" \(hw:\d+,\d+\)$")  # A device that is plugged in again may get others.

_log = logging.getLogger(__name__)


def _sounddevice() -> Any:
    try:
        return importlib.import_module("sounddevice")
    except ImportError as error:
        raise AudioError(f"the microphone needs sounddevice; pipe in `arecord`, or {install_hint('mic')}") from error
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


class _Microphone:
    """Keeps one device recording. PortAudio's callbacks can stop while its stream still calls itself active."""

    def __init__(self, backlog: Backlog, device: dict[str, Any], rate: int, channels: int) -> None:
        self._backlog = backlog
        self._name = device["name"]
        self._rate = rate
        self._channels = channels
        self._heard_at = time.monotonic()
        self._closing = threading.Event()
        self._stream = self._open(device)

    def _open(self, device: dict[str, Any]) -> Any:
        library = _sounddevice()
        try:
            stream = library.InputStream(
                device=device["index"],
                samplerate=self._rate,
                channels=self._channels,
                blocksize=round(self._rate * _BLOCK_SECONDS),
                dtype="float32",
                latency=_DRIVER_BUFFER_SECONDS,
                callback=self._arrived,
            )
            stream.start()
        except library.PortAudioError as error:
            raise AudioError(f"cannot record from {self._name}: {error}; is another program using it?") from error
        self._heard_at = time.monotonic()
        return stream

    def _arrived(self, block: np.ndarray, frames: int, times: object, status: Any) -> None:
        before, self._heard_at = self._heard_at, time.monotonic()
        if status.input_overflow:  # The driver does not say how much it dropped, so the clock must.
            self._backlog.lose(max(self._heard_at - before - _BLOCK_SECONDS, _BLOCK_SECONDS))
        self._backlog.put(block.copy(), wait=False)

    def watch(self) -> None:
        while not self._closing.wait(_WATCH_SECONDS):
            if time.monotonic() - self._heard_at > _STALL_SECONDS:
                self._recover()
        self._stream.close()

    def close(self) -> None:
        self._closing.set()

    def _recover(self) -> None:
        _log.warning("%s has stopped recording; was it unplugged? It is opened again as soon as it can be", self._name)
        stopped_at, library = self._heard_at, _sounddevice()
        # Silence ends the utterance in progress, which would else wait for the device.
        self._backlog.put(np.zeros((round(self._rate * _STALL_SECONDS), self._channels), np.float32), wait=False)
        self._stream.close()
        while not self._closing.wait(_WATCH_SECONDS):
            with contextlib.suppress(library.PortAudioError):
                library._terminate()  # noqa: SLF001 - it has no public way. PortAudio lists the devices only when it starts.
            with contextlib.suppress(AudioError, library.PortAudioError):
                library._initialize()  # noqa: SLF001
                self._stream = self._open(_choose(_CARD_NUMBERS.sub("", self._name)))
                _log.warning("%s is recording again, after %.0f s", self._name, time.monotonic() - stopped_at)
                return


@contextlib.contextmanager
def recording(backlog: Backlog, choice: str | None, rate: int | None, channels: int | None) -> Iterator[str]:
    """Record at the device's own rate, unless one is given. Yields a description of the device."""
    device = _choose(choice)
    backlog.sample_rate = rate = rate or round(device["default_samplerate"])
    channels = channels or min(device["max_input_channels"], _USUAL_CHANNELS)
    microphone = _Microphone(backlog, device, rate, channels)
    watcher = threading.Thread(target=microphone.watch, daemon=True)
    watcher.start()
    try:
        yield f"{device['name']} ({rate} Hz, {channels} {'channels' if channels > 1 else 'channel'})"
    finally:
        microphone.close()
        watcher.join(_STALL_SECONDS)  # Closing a device that has gone may never end.


@contextlib.contextmanager
def reading(backlog: Backlog, source: str, raw: PcmFormat) -> Iterator[str]:
    """Read raw samples, or audio that says its own format."""

    def read() -> None:
        try:
            with open_audio(source, raw) as audio:
                backlog.sample_rate = audio.sample_rate
                size = round(audio.sample_rate * 2 * _BLOCK_SECONDS)
                for block in audio.blocks:
                    for start in range(0, len(block), size):
                        backlog.put(block[start : start + size], wait=True)
            backlog.end()
        except Exception as error:  # It is raised again in the thread that listens.
            backlog.end(error)

    threading.Thread(target=read, daemon=True).start()
    yield "standard input" if source == "-" else source
