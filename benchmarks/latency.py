"""Feed speech at its natural pace, and time each word's first appearance and the final text."""

import argparse
import statistics
import time
from pathlib import Path

import numpy as np

from benchmarks.contest import RATE, pcm
from edgestt import Recognizer
from edgestt.evaluate.manifest import read_manifest
from edgestt.system import host

_BLOCK = RATE // 25
_SAME_WORD_SECONDS = 0.1


def _delays(recognizer: Recognizer, samples: np.ndarray) -> tuple[list[float], float]:
    """A word has appeared once a result holds it, spelled as in the final text and at the same place."""
    stream, shown, started = recognizer.stream(), [], time.perf_counter()
    for start in range(0, len(samples), _BLOCK):
        time.sleep(max(0, started + min(start + _BLOCK, len(samples)) / RATE - time.perf_counter()))
        stream.feed(samples[start : start + _BLOCK], RATE)
        shown.append((stream.partial().words, time.perf_counter() - started))
    final = stream.finish().words
    shown.append((final, time.perf_counter() - started))
    delays = [
        next(
            at - word.end
            for words, at in shown
            if any(each.word == word.word and abs(each.start - word.start) < _SAME_WORD_SECONDS for each in words)
        )
        for word in final
    ]
    return delays, shown[-1][1] - len(samples) / RATE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--model", default="en-small")
    parser.add_argument("--clips", type=int, default=12)
    args = parser.parse_args()

    recognizer = Recognizer(args.model)
    measured = [_delays(recognizer, pcm(entry.path)) for entry in read_manifest(args.manifest)[: args.clips]]
    words, finals = [delay for delays, _ in measured for delay in delays], [final for _, final in measured]
    print(f"{recognizer.model}, {len(words)} words; {recognizer.delegate} on {host.describe()}")
    print(
        f"word's end to its appearance: median {statistics.median(words):.2f} s, 95% {np.percentile(words, 95):.2f} s"
    )
    print(f"audio's end to the final text: median {statistics.median(finals):.2f} s, at most {max(finals):.2f} s")


if __name__ == "__main__":
    main()
