"""The output formats of `transcribe`: one function each."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from edgestt.errors import ConfigError, check_types
from edgestt.output import subtitles
from edgestt.output.console import printable
from edgestt.output.markdown import markdown
from edgestt.output.style import STYLES, WRITTEN, on_one_line, transcript_text
from edgestt.output.subtitles import Layout
from edgestt.results import Result, Segment, Word

RESULT_VERSION = 2  # Version 1 states none, and lacks `intent`.
_PLACES = ("model", "board", "delegate", "device", "frontend_device", "placement", "language")


@dataclass(frozen=True)
class Transcript:
    """`in_batch` says that other inputs' transcripts go to the same place."""

    result: Result
    style: str = WRITTEN
    layout: Layout = field(default_factory=Layout)
    file: str = ""
    load_seconds: float = 0.0
    in_batch: bool = False
    is_partial: bool = False


def _text(transcript: Transcript) -> str:
    text = transcript_text(transcript.result, transcript.style)
    if transcript.in_batch:
        return f"{printable(transcript.file)}\t{on_one_line(text)}\n"
    return f"{text}\n"


def segment_fields(segment: Segment) -> dict[str, object]:
    names = ["text", "written", "start", "end", "confidence", "language"]
    if segment.matched is not None:
        names += ["matched", "slots"]
    if segment.matched:
        names += ["match_confidence", "intent"]
    return {name: getattr(segment, name) for name in names} | _speaker(segment)


def word_fields(word: Word) -> dict[str, object]:
    return {name: getattr(word, name) for name in ("word", "start", "end", "confidence", "written")} | _speaker(word)


def _speaker(said: Segment | Word) -> dict[str, object]:
    return {"speaker": said.speaker} if said.speaker else {}


def places(result: Result) -> dict[str, object]:
    return {name: getattr(result, name) for name in _PLACES}


def _json(transcript: Transcript) -> str:
    result = transcript.result
    fields = {
        "version": RESULT_VERSION,
        "file": transcript.file,
        "text": result.text,
        "written": result.written,
        "words": [word_fields(word) for word in result.words],
        "segments": [segment_fields(each) for each in result.segments],
        **{name: getattr(result, name) for name in ("audio_seconds", "compute_seconds", "rtf", "stages")},
        "partial": transcript.is_partial,
        "load_seconds": transcript.load_seconds,
        **places(result),
    }
    return json.dumps(fields) + "\n"


def _srt(transcript: Transcript) -> str:
    return subtitles.srt(transcript.result, transcript.style, transcript.layout)


def _vtt(transcript: Transcript) -> str:
    return subtitles.vtt(transcript.result, transcript.style, transcript.layout)


def _markdown(transcript: Transcript) -> str:
    title = "Transcript" if transcript.file == "-" else Path(transcript.file).stem
    return markdown(transcript.result, transcript.style, title) + ("\n" if transcript.in_batch else "")


def _rttm(transcript: Transcript) -> str:
    """NIST's format for who spoke when. Spaces part its fields, so names have none."""
    recording = re.sub(r"\s", "_", printable(Path(transcript.file).stem)) or "audio"
    lines = []
    for segment in transcript.result.segments:
        if not segment.speaker:
            raise ConfigError(
                "the rttm format lists speakers, and this result has none; transcribe it with its speakers"
            )
        times, speaker = f"{segment.start:.3f} {segment.end - segment.start:.3f}", "_".join(segment.speaker.split())
        lines.append(f"SPEAKER {recording} 1 {times} <NA> <NA> {speaker} <NA> <NA>\n")
    return "".join(lines)


@dataclass(frozen=True)
class Format:
    """`joins` says whether several inputs can share one output."""

    write: Callable[[Transcript], str]
    suffix: str
    joins: bool


FORMATS = {
    "text": Format(_text, ".txt", joins=True),
    "json": Format(_json, ".json", joins=True),
    "srt": Format(_srt, ".srt", joins=False),
    "vtt": Format(_vtt, ".vtt", joins=False),
    "md": Format(_markdown, ".md", joins=True),
    "rttm": Format(_rttm, ".rttm", joins=True),
}
_OTHER_SPELLINGS = {".jsonl": ".json", ".ndjson": ".json", ".markdown": ".md", ".webvtt": ".vtt"}


def format_of_suffix(suffix: str) -> Format | None:
    return next((each for each in FORMATS.values() if each.suffix == _OTHER_SPELLINGS.get(suffix, suffix)), None)


def format_result(
    result: Result,
    format: str,
    *,
    style: str | None = None,
    file: str | os.PathLike[str] = "",
    line_length: int = Layout.line_length,
    reading_speed: float = Layout.reading_speed,
) -> str:
    """The text that `edgestt transcribe --format FORMAT` writes to a file.

    `file` is the recording's name, from which Markdown takes its title. The last two arguments shape subtitles.
    """
    check_types(Result, result=result)
    check_types(str | os.PathLike, file=file)
    check_types(str, format=format, style=style)
    if format not in FORMATS:
        raise ConfigError(f"there is no format {format!r}; there are {', '.join(FORMATS)}")
    if style not in (None, *STYLES):
        raise ConfigError(f"there is no style {style!r}; there are {' and '.join(STYLES)}")
    return FORMATS[format].write(
        Transcript(result, style or WRITTEN, Layout(line_length, reading_speed), os.fspath(file))
    )
