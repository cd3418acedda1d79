"""What a second thread gains, with the audio in memory. One thread and two take turns at each clip."""

import argparse
import statistics
import time
from pathlib import Path

import numpy as np

from benchmarks.contest import RATE, pcm
from edgestt import Recognizer
from edgestt.evaluate.manifest import read_manifest
from edgestt.system import host

_LIVE_BLOCK = RATE // 50


def _seconds(recognizer: Recognizer, samples: np.ndarray, live: bool) -> float:
    started = time.perf_counter()
    stream = recognizer.stream(live=live)
    if live:
        for start in range(0, len(samples), _LIVE_BLOCK):
            stream.feed(samples[start : start + _LIVE_BLOCK])
            stream.partial()
    else:
        stream.feed(samples)
    stream.finish()
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--named", default="", help="take only the clips whose path holds this")
    parser.add_argument("--live", action="store_true", help="feed 20 ms at a time, and ask for the text after each")
    parser.add_argument("--rounds", type=int, default=3, help="each clip's median time counts")
    args = parser.parse_args()

    clips = [pcm(entry.path) for entry in read_manifest(args.manifest) if args.named in str(entry.path)]
    recognizers = [Recognizer(threads=1), Recognizer(threads=2)]
    for recognizer in recognizers:
        _seconds(recognizer, clips[0][: 5 * RATE], args.live)
    one = two = 0.0
    for samples in clips:
        rounds = [[_seconds(each, samples, args.live) for each in recognizers] for _ in range(args.rounds)]
        one += statistics.median(times[0] for times in rounds)
        two += statistics.median(times[1] for times in rounds)
    audio_seconds = sum(map(len, clips)) / RATE
    print(f"RTF {one / audio_seconds:.4f} on one thread, and {two / audio_seconds:.4f} on two: {one / two:.2f} times")
    print(host.describe())


if __name__ == "__main__":
    main()
