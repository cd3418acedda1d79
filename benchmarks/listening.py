"""What always listening costs, and how soon it answers: in seconds of audio, to which a machine adds its own work."""

import argparse
import statistics
import time
from pathlib import Path

import numpy as np

from benchmarks.contest import RATE, pcm
from edgestt import Endpoints, Recognizer
from edgestt.evaluate.manifest import read_manifest
from edgestt.system import host

_BLOCK = round(0.08 * RATE)
_ROOM_LEVEL = 0.001


def _room(seconds: float) -> np.ndarray:
    hum = np.sin(np.arange(round(seconds * RATE)) * 2 * np.pi * 100 / RATE)
    return np.asarray(_ROOM_LEVEL * (np.random.default_rng(0).normal(size=len(hum)) + 2 * hum), np.float32)


def _in_room(speech: np.ndarray, before: float, after: float) -> np.ndarray:
    audio = _room(before + len(speech) / RATE + after)
    audio[round(before * RATE) :][: len(speech)] += speech
    return audio


def _rtf(recognizer: Recognizer, audio: np.ndarray, live: bool) -> float:
    stream, block = recognizer.stream(live=live), _BLOCK if live else 4 * RATE
    for start in range(0, len(audio), block):
        stream.feed(audio[start : start + block])
    return stream.finish().rtf


def _lateness(recognizer: Recognizer, command: np.ndarray) -> float:
    """How much later than the silence that was asked for its segment ends."""
    stream, audio, late = recognizer.stream(), _in_room(command, before=2, after=3), np.inf
    for start in range(0, len(audio), _BLOCK):
        stream.feed(audio[start : start + _BLOCK])
        for segment in stream.take_segments():
            late = (start + _BLOCK) / RATE - segment.end - Endpoints.silence_seconds
    return float(late)


def _day(recognizer: Recognizer, commands: list[np.ndarray], hours: float) -> None:
    """A command each minute."""
    stream, quiet, minutes, heard, memory = recognizer.stream(), _room(60), round(60 * hours), 0, []
    for minute in range(minutes):
        audio, command = quiet.copy(), commands[minute % len(commands)]
        audio[20 * RATE + minute :][: len(command)] += command
        stream.feed(audio)
        heard += bool(stream.take_segments())
        memory.append(host.memory_megabytes("VmRSS"))
    print(f"{hours:g} hours: {heard} of {minutes} commands heard")
    print(f"memory: {memory[minutes // 10]:.0f} MB after a tenth of that, and {memory[-1]:.0f} MB at its end")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path, help="spoken commands")
    parser.add_argument("--named", default="", help="take only the clips whose path holds this")
    parser.add_argument("--hours", type=float, default=24)
    args = parser.parse_args()

    paths = [entry.path for entry in read_manifest(args.manifest) if args.named in str(entry.path)]
    recognizer, commands = Recognizer(threads=1), [pcm(path) / np.float32(32768) for path in paths]
    print(host.describe())
    for live in (True, False):
        speech, room = (_rtf(recognizer, audio, live) for audio in (np.concatenate(commands), _room(600)))
        mode = "live" if live else "files"
        print(f"{mode}: RTF {speech:.4f} in speech, {room:.5f} in a quiet room ({room / speech:.1%})")
    started = time.perf_counter()
    recognizer.transcribe(np.zeros(3600 * RATE, np.int16), sample_rate=RATE)
    print(f"an hour of silence: {time.perf_counter() - started:.1f} s")
    print(
        f"a segment ends a median of {statistics.median(_lateness(recognizer, each) for each in commands):.2f} s late"
    )
    if args.hours:
        _day(recognizer, commands, args.hours)


if __name__ == "__main__":
    main()
