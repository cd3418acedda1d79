"""edgestt beside faster-whisper with the same weights, on one core: in all, and from the audio's end to the text."""

import argparse
import functools
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # Before any library starts its threads.

import numpy as np  # noqa: E402

from benchmarks.accuracy import WordErrors  # noqa: E402
from benchmarks.contest import RATE, pcm  # noqa: E402
from edgestt import Recognizer  # noqa: E402
from edgestt.evaluate.manifest import read_manifest  # noqa: E402
from edgestt.home.names import read_home  # noqa: E402
from edgestt.output.console import table  # noqa: E402
from edgestt.system import host  # noqa: E402

_BLOCK = RATE // 50

# It gives the text, and the seconds from the audio's end.
Engine = Callable[[np.ndarray], tuple[str, float]]


def _theirs(repository: str, language: str) -> Engine:
    from ctranslate2.converters import TransformersConverter
    from faster_whisper import WhisperModel

    with tempfile.TemporaryDirectory() as folder:
        TransformersConverter(repository, copy_files=["tokenizer.json"]).convert(
            folder, quantization="int8", force=True
        )
        model = WhisperModel(folder, device="cpu", compute_type="int8", cpu_threads=1)

    def run(samples: np.ndarray) -> tuple[str, float]:
        started = time.perf_counter()
        is_short = len(samples) < 30 * RATE  # On longer audio it needs its times, to know where to go on.
        parts, _ = model.transcribe(
            samples / np.float32(32768), language=language, beam_size=1, temperature=0, without_timestamps=is_short
        )
        return "".join(part.text for part in parts), time.perf_counter() - started

    return run


def _ours(recognizer: Recognizer, live: bool, home: Path | None = None) -> Engine:
    """Live, it is fed and polled as the server does."""
    phrases = None
    if home:
        from edgestt.home.grammars import home_grammar

        phrases = functools.partial(home_grammar, read_home(home), phrases=None)

    def run(samples: np.ndarray) -> tuple[str, float]:
        stream, started = recognizer.stream(live=live, phrases=phrases, fall_back=bool(home)), time.perf_counter()
        for start in range(0, len(samples), _BLOCK if live else len(samples)):
            stream.feed(samples[start : start + _BLOCK] if live else samples)
            if live:
                stream.partial()
                started = time.perf_counter()
        return stream.finish().written, time.perf_counter() - started

    return run


def _row(title: str, engine: Engine, clips: list[tuple[str, np.ndarray]], language: str) -> list[str]:
    engine(clips[0][1][: 2 * RATE])
    errors, started = WordErrors(language), time.perf_counter()
    results = [engine(samples) for _, samples in clips]
    rtf = (time.perf_counter() - started) / (sum(len(samples) for _, samples in clips) / RATE)
    for (sentence, _), (text, _) in zip(clips, results, strict=True):
        errors.add(sentence, text)
    return [title, f"{errors.rate:.1%}", f"{rtf:.4f}", f"{statistics.median(wait for _, wait in results):.3f} s"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--model", default="en-small")
    parser.add_argument("--language", default="en")
    parser.add_argument("--named", default="", help="take only the clips whose path holds this")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take one clip in N")
    parser.add_argument("--delegates", nargs="+", default=["auto"])
    parser.add_argument("--live", action="store_true", help="time live streams too")
    parser.add_argument("--home", type=Path, help="and live streams that expect this home's commands")
    args = parser.parse_args()

    clips = [
        (entry.sentence, pcm(entry.path)) for entry in read_manifest(args.manifest) if args.named in str(entry.path)
    ]
    clips = clips[:: args.every]
    repository = "openai/whisper-base.en" if args.model == "en-small" else f"openai/{args.model}"
    engines = {"faster-whisper": _theirs(repository, args.language)}
    for delegate in args.delegates:
        recognizer = Recognizer(args.model, language=args.language, delegate=delegate, threads=1)
        engines[delegate] = _ours(recognizer, live=False)
        if args.live:
            engines[f"{delegate}, live"] = _ours(recognizer, live=True)
        if args.home:
            engines[f"{delegate}, home"] = _ours(recognizer, live=True, home=args.home)
    rows = [_row(title, engine, clips, args.language) for title, engine in engines.items()]
    print(f"{len(clips)} clips; {host.describe()}")
    print(table([["", "word errors", "RTF", "median wait"], *rows]))


if __name__ == "__main__":
    main()
