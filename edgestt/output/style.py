"""Which of the two forms of a text is shown."""

import itertools
import re

from edgestt.results import Result, Segment, Word

SPOKEN, WRITTEN = STYLES = ("spoken", "written")


def in_style(text: Result | Segment | Word, style: str) -> str:
    if style == WRITTEN:
        return text.written
    return text.word if isinstance(text, Word) else text.text


def transcript_text(result: Result, style: str) -> str:
    """Where there are speakers, each turn has a line and a label."""
    if not any(segment.speaker for segment in result.segments):
        return in_style(result, style)
    turns = itertools.groupby(result.segments, lambda segment: segment.speaker)
    return "\n".join(f"{speaker}: {' '.join(in_style(each, style) for each in turn)}" for speaker, turn in turns)


def on_one_line(text: str) -> str:
    return re.sub("\n+", " ", text)
