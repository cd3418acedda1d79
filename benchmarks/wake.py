"""Wake phrases: how many are missed, how soon the waking comes, how often it is false, and what sleeping costs."""

import argparse
import collections
import random
import statistics
from pathlib import Path

import numpy as np

from benchmarks.contest import RATE, pcm
from edgestt import Recognizer, Result, Waking
from edgestt.audio.folders import audio_files
from edgestt.evaluate.manifest import read_manifest
from edgestt.output.console import table
from edgestt.system import host
from models.recipe.rooms import with_background

_BLOCK = RATE // 25
_READER_DECIBELS = 15
_READER_SECONDS = 2
_COST_SECONDS = 300


def wakings(recognizer: Recognizer, samples: np.ndarray) -> list[tuple[Waking, float]]:
    """Each with how much audio had been fed when it came."""
    stream, found = recognizer.stream(wake_timeout=0), []
    for start in range(0, len(samples), _BLOCK):
        stream.feed(samples[start : start + _BLOCK], RATE)
        found += [(waking, (start + _BLOCK) / RATE) for waking in stream.take_wakings()]
    stream.finish()
    return found + [(waking, len(samples) / RATE) for waking in stream.take_wakings()]


def beside_reader(speech: np.ndarray, reader: np.ndarray) -> np.ndarray:
    return with_background(speech, reader, _READER_DECIBELS, margin=_READER_SECONDS * RATE)


def _report_misses(recognizer: Recognizer, manifest: Path, readers: list[Path]) -> None:
    chance, counts, delays = random.Random(0), collections.Counter[tuple[str, str]](), []
    for entry in read_manifest(manifest):
        speech = pcm(entry.path) / 32768
        counts[entry.sentence, "clips"] += 1
        conditions = {
            "alone": np.pad(speech, RATE),
            "beside a reader": beside_reader(speech, pcm(chance.choice(readers)) / 32768),
        }
        for condition, samples in conditions.items():
            right = [(each, seconds) for each, seconds in wakings(recognizer, samples) if each.wake == entry.sentence]
            counts[entry.sentence, condition] += bool(right)
            delays += [seconds - waking.end for waking, seconds in right]
    columns, phrases = ["clips", "alone", "beside a reader"], sorted({phrase for phrase, _ in counts})
    print(table([["wakes", *columns], *([phrase, *(counts[phrase, each] for each in columns)] for phrase in phrases)]))
    median, most_of_them = statistics.median(delays), statistics.quantiles(delays, n=20)[-1]
    print(f"audio after the phrase's end: median {median:.2f} s, 95% {most_of_them:.2f} s, at most {max(delays):.2f} s")


def _report_false_wakings(recognizer: Recognizer, files: list[Path]) -> None:
    stream, seconds = recognizer.stream(wake_timeout=0), 0.0
    for path in files:
        samples = pcm(path)
        stream.feed(samples, RATE)
        seconds += len(samples) / RATE
        for waking in stream.take_wakings():
            print(f"woke to {waking.wake!r} in {path}", flush=True)
    print(f"{seconds / 3600:.2f} h without a wake phrase")


def _report_cost(recognizer: Recognizer, one_pass: Recognizer, readers: list[Path]) -> None:
    speech = np.concatenate([pcm(path) for path in readers])[: _COST_SECONDS * RATE]
    for title, each in (("asleep", recognizer), ("--passes 1", one_pass)):
        results: list[Result] = [each.transcribe(speech, sample_rate=RATE, live=True) for _ in range(2)]
        print(f"{title}: RTF {min(result.rtf for result in results):.4f} on one core of {host.describe()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path, help="recordings, each of whose sentences is a wake phrase")
    parser.add_argument("--readers", type=Path, required=True, help="a manifest of running speech")
    parser.add_argument("--other", type=Path, nargs="+", default=[], help="folders of sound that training never used")
    parser.add_argument("--only", choices=("misses", "false", "cost"))
    parser.add_argument("--board")
    parser.add_argument("--passes", type=int)
    args = parser.parse_args()

    phrases = sorted({entry.sentence for entry in read_manifest(args.manifest)})
    recognizer = Recognizer(wake=phrases, board=args.board, passes=args.passes, threads=1)
    readers = [entry.path for entry in read_manifest(args.readers)]
    if args.only in (None, "misses"):
        _report_misses(recognizer, args.manifest, readers)
    if args.only in (None, "false"):
        _report_false_wakings(recognizer, [path for folder in args.other for path in audio_files(folder)])
    if args.only in (None, "cost"):
        _report_cost(recognizer, Recognizer(board=args.board, passes=1, threads=1), readers)


if __name__ == "__main__":
    main()
