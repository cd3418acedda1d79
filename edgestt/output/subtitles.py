"""Subtitles: words gathered into cues that can be read in their time."""

import html
import itertools
from collections.abc import Iterator, Sequence

from edgestt.results import Result, Word

LINE_CHARACTERS = 42
LONGEST_SECONDS = 7.0
_PAUSE_SECONDS = 0.8
_LINGER_SECONDS = 0.5
_SHORTEST_SECONDS = 1.0


def _text(words: Sequence[Word]) -> str:
    return " ".join(word.word for word in words)


def _lines(words: Sequence[Word]) -> list[str]:
    """One line, or two of like length."""
    if len(_text(words)) <= LINE_CHARACTERS or len(words) == 1:
        return [_text(words)]
    pairs = ([_text(words[:at]), _text(words[at:])] for at in range(1, len(words)))
    return min(pairs, key=lambda pair: max(map(len, pair)))


def _fits(words: Sequence[Word]) -> bool:
    in_time = words[-1].end - words[0].start <= LONGEST_SECONDS
    return len(words) == 1 or (in_time and max(map(len, _lines(words))) <= LINE_CHARACTERS)


def _cut(words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    """End each cue at a long pause, or else at the longest one in the last two thirds of what fits."""
    gaps = [0.0, *(after.start - before.end for before, after in itertools.pairwise(words)), _PAUSE_SECONDS]
    start = 0
    while start < len(words):
        stop = start + 1
        while gaps[stop] < _PAUSE_SECONDS and _fits(words[start : stop + 1]):
            stop += 1
        stop = max(range(stop, start + (stop - start) // 3, -1), key=gaps.__getitem__)
        yield words[start:stop]
        start = stop


def _cues(result: Result, point: str) -> Iterator[tuple[str, str]]:
    """Each cue's times and its escaped text."""

    def stamp(seconds: float) -> str:
        whole, thousandths = divmod(round(seconds * 1000), 1000)
        return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{thousandths:03}"

    groups = list(_cut(result.words))
    limits = [*(group[0].start for group in groups[1:]), result.audio_seconds]
    for group, limit in zip(groups, limits, strict=False):
        start = group[0].start
        end = min(max(group[-1].end + _LINGER_SECONDS, start + _SHORTEST_SECONDS), start + LONGEST_SECONDS, limit)
        yield f"{stamp(start)} --> {stamp(max(end, start + 0.001))}", html.escape("\n".join(_lines(group)), quote=False)


def srt(result: Result) -> str:
    return "".join(f"{number}\n{times}\n{text}\n\n" for number, (times, text) in enumerate(_cues(result, ","), 1))


def vtt(result: Result) -> str:
    return "WEBVTT\n\n" + "".join(f"{times}\n{text}\n\n" for times, text in _cues(result, "."))
