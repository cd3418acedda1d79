"""Subtitles: words gathered into cues that can be read in their time."""

import heapq
import html
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real

from edgestt.errors import ConfigError, check_types
from edgestt.output.style import in_style, on_one_line
from edgestt.results import Result, Word, joined
from edgestt.text.punctuation import ends_sentence

LINE_LENGTHS = (10, 200)
READING_SPEEDS = (1.0, 100.0)
_LONGEST_SECONDS = 7.0
_PAUSE_SECONDS = 0.8
_LONG_PAUSE_SECONDS = 2.0  # Only with so much silence on both sides does one word get a cue of its own.
_LINGER_SECONDS = 0.5
_SHORTEST_SECONDS = 1.0
_SHORTEST_SENTENCE = 20  # Characters. A shorter one shares its cue with the next.
_CLAUSE_SECONDS = 0.4  # A comma counts as so much more of a pause.
_CLAUSE_CHARACTERS = 10  # A line ends at a comma or a full stop even if that makes it so much less even.


@dataclass(frozen=True)
class Layout:
    """In characters. Where the next cue leaves time, a cue stays until it can be read at so many a second."""

    line_length: int = 42
    reading_speed: float = 20.0

    def __post_init__(self) -> None:
        check_types(Integral, line_length=self.line_length)
        check_types(Real, reading_speed=self.reading_speed)
        for name, (least, most) in (("line_length", LINE_LENGTHS), ("reading_speed", READING_SPEEDS)):
            if not least <= getattr(self, name) <= most:
                raise ConfigError(f"{name} is {getattr(self, name)}; {least:g} to {most:g} are supported")


def shown_words(words: Sequence[Word], style: str) -> list[Word]:
    """The words with `word` as it is shown. Several that are written as one become one."""
    shown: list[Word] = []
    for word in words:
        if text := on_one_line(in_style(word, style)).strip():
            shown.append(replace(word, word=text))
        elif shown:
            shown[-1] = replace(shown[-1], end=word.end)
    return shown


def _text(words: Sequence[Word]) -> str:
    return joined(word.word for word in words)


def _ends_clause(word: Word) -> bool:
    return word.word.endswith((",", ";", ":")) or ends_sentence(word.word)


def _lines(words: Sequence[Word], line_length: int) -> list[str]:
    """One line, or two of like length."""
    if len(_text(words)) <= line_length or len(words) == 1:
        return [_text(words)]

    def awkwardness(at: int) -> int:
        longer = max(len(_text(words[:at])), len(_text(words[at:])))
        return longer - _CLAUSE_CHARACTERS if _ends_clause(words[at - 1]) and longer <= line_length else longer

    best = min(range(1, len(words)), key=awkwardness)
    return [_text(words[:best]), _text(words[best:])]


def _fits(words: Sequence[Word], line_length: int) -> bool:
    in_time = words[-1].end - words[0].start <= _LONGEST_SECONDS
    return len(words) == 1 or (in_time and max(map(len, _lines(words, line_length))) <= line_length)


def _cut(words: Sequence[Word], line_length: int) -> Iterator[Sequence[Word]]:
    """End each cue with a sentence or a long pause, or else at the best break in the last two thirds of what fits."""
    gaps = [0.0, *(after.start - before.end for before, after in itertools.pairwise(words)), _PAUSE_SECONDS]

    def must_end(start: int, stop: int) -> bool:
        is_sentence = ends_sentence(words[stop - 1].word) and len(_text(words[start:stop])) >= _SHORTEST_SENTENCE
        return is_sentence or gaps[stop] >= _PAUSE_SECONDS

    def strength(stop: int) -> float:
        return gaps[stop] + _CLAUSE_SECONDS if _ends_clause(words[stop - 1]) else gaps[stop]

    start = 0
    while start < len(words):
        stop = start + 1
        while not must_end(start, stop) and _fits(words[start : stop + 1], line_length):
            stop += 1
        if not must_end(start, stop):
            stop = max(range(stop, start + (stop - start) // 3, -1), key=strength)
        yield words[start:stop]
        start = stop


def _without_lone_words(groups: Iterator[Sequence[Word]], line_length: int) -> list[list[Word]]:
    """A lone word joins the cue beside it that holds its sentence. If that is full, it takes a word from there."""
    kept: list[list[Word]] = []
    for group in map(list, groups):
        last = kept[-1] if kept else []
        is_near = bool(last) and group[0].start - last[-1].end < _LONG_PAUSE_SECONDS
        ends_last = is_near and len(group) == 1 and not ends_sentence(last[-1].word)
        begins_this = is_near and len(last) == 1
        if (ends_last or begins_this) and _fits([*last, *group], line_length):
            last += group
            continue
        if ends_last and len(last) > 2 and _fits([last[-1], *group], line_length):
            group.insert(0, last.pop())
        elif begins_this and len(group) > 2 and _fits([*last, group[0]], line_length):
            last.append(group.pop(0))
        kept.append(group)
    if len(kept) > 1 and len(kept[-1]) == 1 and _fits(kept[-2] + kept[-1], line_length):
        is_near = kept[-1][0].start - kept[-2][-1].end < _LONG_PAUSE_SECONDS
        return [*kept[:-2], kept[-2] + kept[-1]] if is_near else kept
    return kept


@dataclass(frozen=True)
class _Cue:
    start: float
    end: float
    text: str
    speaker: str | None
    words: list[Word]

    def times(self, point: str) -> str:
        return f"{_stamp(self.start, point)} --> {_stamp(self.end, point)}"


def _stamp(seconds: float, point: str) -> str:
    whole, thousandths = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{thousandths:03}"


@dataclass(frozen=True)
class _Turn:
    """Its cues must have gone by the `limit`."""

    speaker: str | None
    words: list[Word]
    limit: float


def _turns(result: Result, style: str) -> Iterator[_Turn]:
    runs = [list(run) for _, run in itertools.groupby(result.segments, lambda segment: segment.speaker)]
    for number, run in enumerate(runs):
        later_starts = (runs[at][0].start for at in range(number + 1, len(runs)) if runs[at][0].start >= run[-1].end)
        if words := shown_words([word for segment in run for word in segment.words], style):
            yield _Turn(run[0].speaker, words, next(later_starts, result.audio_seconds))


def _named(turn: _Turn, line_length: int) -> list[Word]:
    """The name takes up room like any word. It keeps to the first word, if a line holds both."""
    first, *rest = turn.words
    if len(together := f"{turn.speaker}: {first.word}") <= line_length:
        return [replace(first, word=together), *rest]
    return [*(replace(first, word=part, end=first.start) for part in f"{turn.speaker}:".split()), first, *rest]


def _cues_of(turn: _Turn, layout: Layout, shows_name: bool) -> Iterator[_Cue]:
    words = _named(turn, layout.line_length) if shows_name and turn.speaker else turn.words
    groups = _without_lone_words(_cut(words, layout.line_length), layout.line_length)
    for group, limit in zip(groups, [*(group[0].start for group in groups[1:]), turn.limit], strict=True):
        start = group[0].start
        reading_seconds = max(_SHORTEST_SECONDS, len(_text(group)) / layout.reading_speed)
        end = min(max(group[-1].end + _LINGER_SECONDS, start + reading_seconds), start + _LONGEST_SECONDS, limit)
        yield _Cue(start, max(end, start + 0.001), "\n".join(_lines(group, layout.line_length)), turn.speaker, group)


def _cues(result: Result, style: str, layout: Layout, shows_names: bool) -> list[_Cue]:
    """Those of different speakers may overlap. A turn that another one cuts into goes on as a new turn."""
    waiting = [(turn.words[0].start, number, turn) for number, turn in enumerate(_turns(result, style))]
    heapq.heapify(waiting)
    cues: list[_Cue] = []
    while waiting:
        _, number, turn = heapq.heappop(waiting)
        is_new_speaker = not cues or cues[-1].speaker != turn.speaker
        own = list(_cues_of(turn, layout, shows_names and is_new_speaker))
        for at, cue in enumerate(own):
            if waiting and cue.start > waiting[0][0]:
                rest = replace(turn, words=[word for later in own[at:] for word in later.words])
                heapq.heappush(waiting, (cue.start, number, rest))
                break
            cues.append(cue)
    return cues


def srt(result: Result, style: str, layout: Layout) -> str:
    """The format has no escapes. A word joiner, which is not shown, keeps a player from seeing a tag or a time."""
    cues = []
    for number, cue in enumerate(_cues(result, style, layout, shows_names=True), 1):
        inert = cue.text.replace("<", "<\u2060").replace("{", "{\u2060").replace("-->", "--\u2060>")
        cues.append(f"{number}\n{cue.times(',')}\n{inert}\n\n")
    return "".join(cues)


def vtt(result: Result, style: str, layout: Layout) -> str:
    """A voice tag takes up no room, and holds for one cue."""
    cues = []
    for cue in _cues(result, style, layout, shows_names=False):
        label = f"<v {html.escape(cue.speaker, quote=False)}>" if cue.speaker else ""
        cues.append(f"{cue.times('.')}\n{label}{html.escape(cue.text, quote=False)}\n\n")
    return "WEBVTT\n\n" + "".join(cues)
