"""Subtitles: words gathered into cues that can be read in their time."""

import html
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from edgestt.output.style import in_style
from edgestt.results import SENTENCE_ENDS, Result, Word, joined

LINE_CHARACTERS = 42
LONGEST_SECONDS = 7.0
_PAUSE_SECONDS = 0.8
_LINGER_SECONDS = 0.5
_SHORTEST_SECONDS = 1.0
_SHORTEST_SENTENCE = 20  # Characters. A shorter one shares its cue with the next.
_CLAUSE_SECONDS = 0.4  # A comma counts as so much more of a pause.
_CLAUSE_CHARACTERS = 10  # A line ends at a comma or a full stop even if that makes it so much less even.
_TITLES = ("Mr.", "Mrs.", "Ms.", "Dr.", "St.")


def _shown(words: Sequence[Word], style: str) -> list[Word]:
    """The words with `word` as it is shown. Several that are written as one become one."""
    shown: list[Word] = []
    for word in words:
        if text := in_style(word, style):
            shown.append(replace(word, word=text))
        elif shown:
            shown[-1] = replace(shown[-1], end=word.end)
    return shown


def _text(words: Sequence[Word]) -> str:
    return joined(word.word for word in words)


def _ends_sentence(word: Word) -> bool:
    return word.word.endswith(SENTENCE_ENDS) and word.word not in _TITLES


def _ends_clause(word: Word) -> bool:
    return word.word.endswith((",", ";", ":")) or _ends_sentence(word)


def _lines(words: Sequence[Word]) -> list[str]:
    """One line, or two of like length."""
    if len(_text(words)) <= LINE_CHARACTERS or len(words) == 1:
        return [_text(words)]

    def awkwardness(at: int) -> int:
        longer = max(len(_text(words[:at])), len(_text(words[at:])))
        return longer - _CLAUSE_CHARACTERS if _ends_clause(words[at - 1]) and longer <= LINE_CHARACTERS else longer

    best = min(range(1, len(words)), key=awkwardness)
    return [_text(words[:best]), _text(words[best:])]


def _fits(words: Sequence[Word]) -> bool:
    in_time = words[-1].end - words[0].start <= LONGEST_SECONDS
    return len(words) == 1 or (in_time and max(map(len, _lines(words))) <= LINE_CHARACTERS)


def _cut(words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    """End each cue with a sentence or a long pause, or else at the best break in the last two thirds of what fits."""
    gaps = [0.0, *(after.start - before.end for before, after in itertools.pairwise(words)), _PAUSE_SECONDS]

    def must_end(start: int, stop: int) -> bool:
        is_sentence = _ends_sentence(words[stop - 1]) and len(_text(words[start:stop])) >= _SHORTEST_SENTENCE
        return is_sentence or gaps[stop] >= _PAUSE_SECONDS

    def strength(stop: int) -> float:
        return gaps[stop] + _CLAUSE_SECONDS if _ends_clause(words[stop - 1]) else gaps[stop]

    start = 0
    while start < len(words):
        stop = start + 1
        while not must_end(start, stop) and _fits(words[start : stop + 1]):
            stop += 1
        if not must_end(start, stop):
            stop = max(range(stop, start + (stop - start) // 3, -1), key=strength)
        yield words[start:stop]
        start = stop


@dataclass(frozen=True)
class _Cue:
    start: float
    end: float
    text: str
    speaker: str | None

    def times(self, point: str) -> str:
        return f"{_stamp(self.start, point)} --> {_stamp(self.end, point)}"


def _stamp(seconds: float, point: str) -> str:
    whole, thousandths = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{thousandths:03}"


def _cues(result: Result, style: str) -> list[_Cue]:
    """Those of different speakers may overlap."""
    cues = []
    for speaker in dict.fromkeys(segment.speaker for segment in result.segments):
        words = [word for segment in result.segments if segment.speaker == speaker for word in segment.words]
        groups = list(_cut(_shown(words, style)))
        limits = [*(group[0].start for group in groups[1:]), result.audio_seconds]
        for group, limit in zip(groups, limits, strict=False):
            start = group[0].start
            end = min(max(group[-1].end + _LINGER_SECONDS, start + _SHORTEST_SECONDS), start + LONGEST_SECONDS, limit)
            cues.append(_Cue(start, max(end, start + 0.001), "\n".join(_lines(group)), speaker))
    return sorted(cues, key=lambda cue: cue.start)


def srt(result: Result, style: str) -> str:
    """The format has no escapes. A word joiner, which is not shown, keeps a player from seeing a tag or a time."""
    cues = []
    for number, cue in enumerate(_cues(result, style), 1):
        label = f"{cue.speaker}: " if cue.speaker else ""
        inert = cue.text.replace("<", "<\u2060").replace("{", "{\u2060").replace("-->", "--\u2060>")
        cues.append(f"{number}\n{cue.times(',')}\n{label}{inert}\n\n")
    return "".join(cues)


def vtt(result: Result, style: str) -> str:
    cues = []
    for cue in _cues(result, style):
        label = f"<v {cue.speaker}>" if cue.speaker else ""
        cues.append(f"{cue.times('.')}\n{label}{html.escape(cue.text, quote=False)}\n\n")
    return "WEBVTT\n\n" + "".join(cues)
