"""Time every feature through each interface that has it, on a short and a long input. A server's start is apart."""

import argparse
import asyncio
import functools
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from benchmarks.contest import RATE, pcm
from benchmarks.server import COMMAND, upload, wyoming_wait
from benchmarks.serving import serving
from edgestt import Recognizer
from edgestt.evaluate import EXAMPLE
from edgestt.output.console import table
from edgestt.system import host

_LONG_REPEATS = 2


@dataclass(frozen=True)
class Feature:
    """`options` are Python's keywords, and with dashes the flags. A server may take them from the `form` instead."""

    name: str
    options: dict[str, Any] = field(default_factory=dict)
    form: dict[str, str] = field(default_factory=dict)
    is_served: bool = True

    @property
    def flags(self) -> list[str]:
        pairs = ((f"--{name.replace('_', '-')}", value) for name, value in self.options.items())
        return [str(part) for flag, value in pairs for part in ([flag] if value is True else [flag, value])]


def _features(folder: Path) -> list[Feature]:
    (folder / "phrases").write_text("[please] switch (on|off) the kitchen lights\nset a timer for (1..600) minutes")
    (folder / "replacements").write_text("".join(f"room {number} = R{number}\n" for number in range(300)))
    return [
        Feature("plain"),
        Feature("phrases", {"phrases": folder / "phrases", "fall_back": True}),
        Feature("wake", {"wake": "please switch on"}, is_served=False),
        Feature("speakers", {"speakers": "auto"}, form={"speakers": "auto"}),
        Feature("hot words", {"hot_word": "Dashwood"}),
        Feature("near voice", {"near_voice": True}),
        Feature("dictation", {"dictation": True}),
        Feature("replace", {"replace": folder / "replacements"}),
        Feature("fillers", {"remove_fillers": True}),
    ]


def _seconds(work: Callable[[], object], repeats: int) -> str:
    """The best of the runs."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return f"{min(times):.2f}"


def _edgestt(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "edgestt", *map(str, arguments)], check=True, capture_output=True)


def _times(feature: Feature, inputs: list[Path], repeats: int) -> Iterator[str]:
    def both(work: Callable[[Path], object]) -> str:
        return " / ".join(_seconds(functools.partial(work, path), repeats) for path in inputs)

    yield both(lambda path: _edgestt("transcribe", path, "--threads", 1, *feature.flags))
    options = {"hot_words" if name == "hot_word" else name: value for name, value in feature.options.items()}
    yield both(Recognizer(threads=1, **options).transcribe)
    if not feature.is_served:
        yield from ("-", "-")
        return
    with serving("--threads", "1", *([] if feature.form else feature.flags)) as server:
        yield "-" if feature.form else both(lambda path: asyncio.run(wyoming_wait(server.wyoming_uri, pcm(path))))
        yield both(lambda path: asyncio.run(upload(server.url, path, feature.form)))


def _exec_delay(folder: Path) -> float:
    """From a final line to the first thing that its command does, in seconds. It is the median of some."""
    audio = np.tile(np.pad(pcm(COMMAND), RATE), 9).tobytes()
    (folder / "raw").write_bytes(audio)
    command = [sys.executable, "-m", "edgestt", "listen", str(folder / "raw"), "--exec", "date +%s.%N"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as listener:
        printed = [time.time() for _ in listener.stdout or ()]
        started = [float(line) for line in listener.stderr or () if line[:1].isdigit()]
    return float(np.median(np.subtract(started, printed)))


def _start_server(*flags: str) -> None:
    with serving(*flags):
        pass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--home", help="a home's file, to time a server's start with it")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder, long_samples = Path(name), np.tile(pcm(EXAMPLE), _LONG_REPEATS)
        soundfile.write(long := folder / "long.flac", long_samples, RATE)
        rows = [[each.name, *_times(each, [COMMAND, long], args.repeats)] for each in _features(folder)]
        lengths = f"{len(pcm(COMMAND)) / RATE:.0f} s / {len(long_samples) / RATE:.0f} s"
        print(f"Seconds for {lengths} of speech, on one core of {host.describe()}")
        print(table([["", "command line", "Python", "Wyoming", "HTTP"], *rows]))
        _edgestt("transcribe", long, "--output", folder / "long.json")
        others: dict[str, Callable[[], object]] = {
            "convert": lambda: _edgestt("convert", folder / "long.json", "--format", "srt"),
            "a server's start": _start_server,
        }
        if args.home:
            others["the same with the home"] = lambda: _start_server("--home", args.home)
        print(table([[title, _seconds(work, args.repeats)] for title, work in others.items()]))
        print(f"--exec starts {1000 * _exec_delay(folder):.0f} ms after the final text")


if __name__ == "__main__":
    main()
