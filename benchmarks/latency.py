"""Time each word's first appearance and the final text."""

import argparse
import statistics
import time
from pathlib import Path

import numpy as np

from benchmarks.contest import RATE, pcm
from edgestt import Recognizer, Word
from edgestt.evaluate.manifest import read_manifest
from edgestt.system import host

_BLOCK = RATE // 25
_SAME_WORD_SECONDS = 0.2


def _delays(recognizer: Recognizer, samples: np.ndarray) -> tuple[list[float], float, int]:
    """Each word's delay, the final text's, and how many words changed after they were shown.

    A word has appeared once a result holds it, spelled as in the final text and at the same place. The clock runs as
    if the audio came at its natural pace.
    """
    stream, now, changes = recognizer.stream(), 0.0, 0
    shown: list[tuple[tuple[Word, ...], float]] = []
    for start in range(0, len(samples), _BLOCK):
        started = time.perf_counter()
        stream.feed(samples[start : start + _BLOCK], RATE)
        words = stream.partial().words
        now = max(now, min(start + _BLOCK, len(samples)) / RATE) + time.perf_counter() - started
        if shown:
            changes += sum(not _holds(words, word) for word in shown[-1][0])
        shown.append((words, now))
    started = time.perf_counter()
    final = stream.finish().words
    shown.append((final, now + time.perf_counter() - started))
    delays = [next(at - word.end for words, at in shown if _holds(words, word)) for word in final]
    return delays, shown[-1][1] - len(samples) / RATE, changes


def _holds(words: tuple[Word, ...], word: Word) -> bool:
    return any(each.word == word.word and abs(each.start - word.start) < _SAME_WORD_SECONDS for each in words)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--model", default="en-small")
    parser.add_argument("--board")
    parser.add_argument("--passes", type=int)
    parser.add_argument("--clips", type=int, default=12)
    args = parser.parse_args()

    recognizer = Recognizer(args.model, board=args.board, passes=args.passes, threads=1)
    measured = [_delays(recognizer, pcm(entry.path)) for entry in read_manifest(args.manifest)[: args.clips]]
    words, finals = [delay for delays, _, _ in measured for delay in delays], [final for _, final, _ in measured]
    print(f"{recognizer.model}, {len(words)} words; {recognizer.delegate} on {host.describe()}")
    print(
        f"word's end to its appearance: median {statistics.median(words):.2f} s, 95% {np.percentile(words, 95):.2f} s"
    )
    print(f"shown words that changed: {sum(changes for _, _, changes in measured) / len(words):.1%}")
    print(f"audio's end to the final text: median {statistics.median(finals):.2f} s, at most {max(finals):.2f} s")


if __name__ == "__main__":
    main()
