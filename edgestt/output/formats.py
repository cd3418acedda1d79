"""The output formats of `transcribe`: one function each."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass

from edgestt.output import subtitles
from edgestt.output.console import printable
from edgestt.output.style import SPOKEN, WRITTEN, on_one_line, transcript_text
from edgestt.results import Result, Segment

_PLACES = ("model", "board", "delegate", "device", "frontend_device", "placement", "language")


@dataclass(frozen=True)
class Transcript:
    """`in_batch` says that other inputs' transcripts go to the same place."""

    file: str
    result: Result
    load_seconds: float
    in_batch: bool
    style: str
    is_partial: bool


def _text(transcript: Transcript) -> str:
    text = transcript_text(transcript.result, transcript.style)
    if transcript.in_batch:
        return f"{printable(transcript.file)}\t{on_one_line(text)}\n"
    return f"{text}\n"


def segment_fields(segment: Segment) -> dict[str, object]:
    names = ["text", "written", "start", "end", "confidence"]
    if segment.matched is not None:
        names += ["matched", "slots"]
    return {name: getattr(segment, name) for name in names} | _speaker(segment)


def _speaker(segment: Segment) -> dict[str, object]:
    return {"speaker": segment.speaker} if segment.speaker else {}


def places(result: Result) -> dict[str, object]:
    return {name: getattr(result, name) for name in _PLACES}


def _json(transcript: Transcript) -> str:
    result = transcript.result
    fields = {
        "file": transcript.file,
        "text": result.text,
        "written": result.written,
        "words": [asdict(word) | _speaker(segment) for segment in result.segments for word in segment.words],
        "segments": [segment_fields(each) for each in result.segments],
        **{name: getattr(result, name) for name in ("audio_seconds", "compute_seconds", "rtf", "stages")},
        "partial": transcript.is_partial,
        "load_seconds": transcript.load_seconds,
        **places(result),
    }
    return json.dumps(fields) + "\n"


@dataclass(frozen=True)
class Format:
    """`joins` says whether several inputs can share one output. `style` is its usual one, but on a terminal."""

    write: Callable[[Transcript], str]
    suffix: str
    joins: bool
    style: str = SPOKEN


FORMATS = {
    "text": Format(_text, ".txt", joins=True),
    "json": Format(_json, ".json", joins=True),
    "srt": Format(
        lambda transcript: subtitles.srt(transcript.result, transcript.style), ".srt", joins=False, style=WRITTEN
    ),
    "vtt": Format(
        lambda transcript: subtitles.vtt(transcript.result, transcript.style), ".vtt", joins=False, style=WRITTEN
    ),
}
