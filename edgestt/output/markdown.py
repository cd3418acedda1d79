"""A transcript to hand on: paragraphs, each with its time and its speaker."""

import itertools
import re

from edgestt.output.console import printable
from edgestt.output.style import in_style
from edgestt.results import Result, Segment, joined, paragraphs
from edgestt.text.punctuation import has_stop

_MARKUP = re.compile(r"[\\`*_\[\]<>#|~&$]")
_LIST_MARK = re.compile(r"(\n[0-9]*)([-+=.)])")
_LONGEST_PARAGRAPH_SECONDS = 60.0


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _time(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def _shortened(paragraph: list[Segment]) -> list[list[Segment]]:
    """A speaker who never pauses still gets a time every minute or so."""
    parts: list[list[Segment]] = [[]]
    for segment in paragraph:
        last = parts[-1]
        if last and segment.start - last[0].start > _LONGEST_PARAGRAPH_SECONDS and has_stop(last[-1].written):
            parts.append([])
        parts[-1].append(segment)
    return parts


def _lines(text: str) -> str:
    """Dictated line ends stay, and no line passes for an item of a list."""
    parts = ("\\\n".join(map(_escaped, each.split("\n"))) for each in re.split("\n\n+", text.strip()))
    return _LIST_MARK.sub(r"\1\\\2", "\n\n".join(parts))


def markdown(result: Result, style: str, title: str) -> str:
    blocks = []
    if title:
        blocks.append(f"# {_escaped(printable(title))}\n\nLength: {_time(round(result.audio_seconds))}\n")
    for speaker, turn in itertools.groupby(result.segments, lambda segment: segment.speaker):
        for paragraph in (part for whole in paragraphs(turn) for part in _shortened(whole)):
            label = _time(paragraph[0].start) + (f" {_escaped(speaker)}" if speaker else "")
            blocks.append(f"**{label}** {_lines(joined(in_style(each, style) for each in paragraph))}\n")
    return "\n".join(blocks)
