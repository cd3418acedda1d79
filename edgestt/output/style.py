"""Which of the two forms of a text is shown."""

import itertools
import re

from edgestt.results import Result, Segment, Word, joined

SPOKEN, WRITTEN = STYLES = ("spoken", "written")
_UNMATCHED = "[unmatched]"


def in_style(text: Result | Segment | Word, style: str) -> str:
    if style == WRITTEN:
        return text.written
    return text.word if isinstance(text, Word) else text.text


def segment_line(segment: Segment, style: str) -> str:
    labels = [f"{segment.speaker}:"] if segment.speaker else []
    if segment.matched is False:
        labels.append(_UNMATCHED)
    return " ".join([*labels, in_style(segment, style)])


def transcript_text(result: Result, style: str) -> str:
    """Where there are speakers, each turn has a line and a label."""
    if any(segment.matched is False for segment in result.segments):
        return " ".join(segment_line(segment, style) for segment in result.segments)
    if not any(segment.speaker for segment in result.segments):
        return in_style(result, style)
    turns = itertools.groupby(result.segments, lambda segment: segment.speaker)
    return "\n".join(f"{speaker}: {joined(in_style(each, style) for each in turn)}" for speaker, turn in turns)


def on_one_line(text: str) -> str:
    return re.sub("\n+", " ", text)
