"""The time and memory that the largest vocabularies take, each in a process of its own."""

import random
import subprocess
import sys
import time

from edgestt import Recognizer
from edgestt.evaluate import EXAMPLE
from edgestt.system import host


def hot_words(recognizer: Recognizer) -> None:
    chance = random.Random(0)
    names = [f"{number} St Mary Dr apartment {chance.randint(101, 999)}" for number in range(1, 10_001)]
    _run("10,000 addresses as hot words", recognizer, hot_words=names, phrases=None)


def request(recognizer: Recognizer) -> None:
    names = [f"Quartet Op. {101 + number // 20} ({1980 + number % 20} Remaster)" for number in range(2000)]
    _run("a request with 2,000 titles", recognizer, hot_words=names, phrases=None)


def ranges(recognizer: Recognizer) -> None:
    lines = [f"set it to ({first}..{first + 10_000})" for first in range(0, 100_000, 10_000)]
    _run("ten ranges of 10,001 numbers", recognizer, hot_words=[], phrases=lines)


def _run(title: str, recognizer: Recognizer, hot_words: list[str], phrases: list[str] | None) -> None:
    started = time.perf_counter()
    recognizer.stream(live=False, hot_words=hot_words, phrases=phrases)
    seconds = time.perf_counter() - started
    rtf = recognizer.transcribe(EXAMPLE, hot_words=hot_words, phrases=phrases).rtf
    print(f"{title}: ready in {seconds:.2f} s; RTF {rtf:.3f}; peak {host.memory_megabytes('VmHWM'):.0f} MB")


_CASES = {"hot-words": hot_words, "request": request, "ranges": ranges}

if __name__ == "__main__":
    if sys.argv[1:]:
        _CASES[sys.argv[1]](Recognizer(threads=1))
    else:
        print(host.describe(), flush=True)
        for case in _CASES:
            subprocess.run([sys.executable, "-m", "benchmarks.vocabularies", case], check=True)
