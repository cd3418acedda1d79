"""Whether time, memory and word times hold up on long files and streams."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

import numpy as np
import soundfile

from benchmarks.contest import RATE, pcm
from edgestt import Recognizer, Word
from edgestt.evaluate import EXAMPLE
from edgestt.system import host

_POLL_SAMPLES = RATE // 4


def _file(minutes: int, flags: list[str]) -> None:
    with tempfile.NamedTemporaryFile(suffix=".wav") as file:
        with soundfile.SoundFile(file.name, "w", RATE, 1) as sound:
            minute = np.resize(pcm(EXAMPLE), 60 * RATE)
            for _ in range(minutes):
                sound.write(minute)
        command = [sys.executable, "-m", "edgestt", "transcribe", file.name, "--format", "json", "--threads", "1"]
        child = subprocess.Popen(command + flags, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        result = json.loads(child.stdout.read() if child.stdout else b"")
        megabytes = os.wait4(child.pid, 0)[2].ru_maxrss * 1024 / 1e6
    seconds, speakers = result["compute_seconds"], result["stages"]["speakers"]
    print(f"{minutes} minutes: {seconds:.1f} s, {speakers:.1f} s of it on speakers; peak {megabytes:.0f} MB")


def _stream(hours: float, live: bool) -> None:
    """The same speech again and again, so that each round's words should fall at the same times."""
    stream, speech = Recognizer().stream(live=live), np.pad(pcm(EXAMPLE), (0, 2 * RATE))
    rounds, first_words = round(hours * 3600 * RATE / len(speech)), list[Word]()
    for turn in range(rounds):
        words: list[Word] = []
        polls = []
        for start in range(0, len(speech), _POLL_SAMPLES):
            stream.feed(speech[start : start + _POLL_SAMPLES])
            started = time.perf_counter()
            stream.partial()
            polls.append(time.perf_counter() - started)
            words += [word for segment in stream.take_segments() for word in segment.words]
        offset = (turn - 1) * len(speech) / RATE
        first_words = words if turn == 1 else first_words
        if turn in (rounds // 20, rounds // 2, rounds - 1):
            pairs = [
                (a, b) for a in first_words for b in words if a.word == b.word and abs(b.end - offset - a.end) < 0.5
            ]
            drifts = [1000 * abs(b.end - offset - a.end) for a, b in pairs]
            print(
                f"at {offset / 60:3.0f} minutes: {host.memory_megabytes('VmRSS'):.0f} MB, "
                f"{1e6 * statistics.median(polls):.0f} us a poll; {len(pairs)} of an early round's {len(first_words)} "
                f"words recur, {statistics.median(drifts):.0f} ms from their times (at most {max(drifts):.0f})"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, nargs="*", default=[2, 20], help="the files' lengths")
    parser.add_argument("--hours", type=float, default=3, help="the stream's length")
    parser.add_argument("--live", action="store_true", help="stream in short chunks")
    parser.add_argument("--speakers", metavar="N|auto", help="label the files' speakers")
    args = parser.parse_args()
    print(host.describe())
    for minutes in args.minutes:
        _file(minutes, ["--speakers", args.speakers] if args.speakers else [])
    if args.hours:
        _stream(args.hours, args.live)


if __name__ == "__main__":
    main()
