"""edgestt beside Moonshine tiny, on one core. They take turns at each clip, so both meet the same machine."""

import argparse
import os
import statistics
import time
from collections.abc import Callable
from importlib.metadata import distribution
from pathlib import Path

os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # Before any library starts its threads.

import numpy as np  # noqa: E402

from benchmarks.accuracy import WordErrors  # noqa: E402
from benchmarks.contest import RATE, pcm  # noqa: E402
from benchmarks.moonshine_engine import Moonshine  # noqa: E402
from edgestt import Recognizer  # noqa: E402
from edgestt.evaluate.manifest import read_manifest  # noqa: E402
from edgestt.output.console import table  # noqa: E402
from edgestt.system import host  # noqa: E402


def _ours(model: str) -> Callable[[np.ndarray], str]:
    recognizer = Recognizer(model, threads=1)
    return lambda samples: recognizer.transcribe(samples, sample_rate=RATE).written


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", help="manifests; MANIFEST:TEXT takes only the clips whose path holds TEXT")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take one clip in N")
    parser.add_argument("--models", nargs="+", default=["en-tiny", "en-small"])
    args = parser.parse_args()

    engines = {model: _ours(model) for model in args.models}
    weights = distribution("moonshine-voice").locate_file("moonshine_voice/assets/tiny-en")
    engines["Moonshine"] = Moonshine(Path(str(weights)))
    rows = [["", "", "word errors", "RTF"]]
    ratios: dict[str, list[float]] = {model: [] for model in args.models}
    for manifest, _, named in (each.partition(":") for each in args.sets):
        entries = [entry for entry in read_manifest(Path(manifest)) if named in str(entry.path)][:: args.every]
        clips = [pcm(entry.path) for entry in entries]
        seconds, errors = dict.fromkeys(engines, 0.0), {name: WordErrors() for name in engines}
        for engine in engines.values():
            engine(clips[0])
        for entry, samples in zip(entries, clips, strict=True):
            for name, engine in engines.items():
                started = time.perf_counter()
                text = engine(samples)
                seconds[name] += time.perf_counter() - started
                errors[name].add(entry.sentence, text)
        audio_seconds = sum(map(len, clips)) / RATE
        for name in engines:
            figures = [f"{errors[name].rate:.1%}", f"{seconds[name] / audio_seconds:.4f}"]
            rows.append([Path(manifest).parent.name, name, *figures])
        for model, own in ratios.items():
            own.append(seconds["Moonshine"] / seconds[model])
    print(f"One core of {host.describe()}\n{table(rows)}")
    for model, own in ratios.items():
        print(f"The speed of {model} over Moonshine's, as a geometric mean: {statistics.geometric_mean(own):.2f}")


if __name__ == "__main__":
    main()
