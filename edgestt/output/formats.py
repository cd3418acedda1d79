"""The output formats of `transcribe`: one function each."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass

from edgestt.output import subtitles
from edgestt.results import Result

_PLACES = ("model", "board", "delegate", "device", "frontend_device", "placement")


@dataclass(frozen=True)
class Transcript:
    """`in_batch` says that other inputs' transcripts go to the same place."""

    file: str
    result: Result
    load_seconds: float
    in_batch: bool


def _text(transcript: Transcript) -> str:
    if transcript.in_batch:
        return f"{transcript.file}\t{transcript.result.text}\n"
    return f"{transcript.result.text}\n"


def places(result: Result) -> dict[str, object]:
    return {name: getattr(result, name) for name in _PLACES}


def _json(transcript: Transcript) -> str:
    result = transcript.result
    fields = {
        "file": transcript.file,
        "text": result.text,
        "words": [asdict(word) for word in result.words],
        "segments": [{"text": each.text, "start": each.start, "end": each.end} for each in result.segments],
        **{name: getattr(result, name) for name in ("audio_seconds", "compute_seconds", "rtf", "stages")},
        "load_seconds": transcript.load_seconds,
        **places(result),
    }
    return json.dumps(fields) + "\n"


@dataclass(frozen=True)
class Format:
    """`joins` says whether several inputs can share one output."""

    write: Callable[[Transcript], str]
    suffix: str
    joins: bool


FORMATS = {
    "text": Format(_text, ".txt", joins=True),
    "json": Format(_json, ".json", joins=True),
    "srt": Format(lambda transcript: subtitles.srt(transcript.result), ".srt", joins=False),
    "vtt": Format(lambda transcript: subtitles.vtt(transcript.result), ".vtt", joins=False),
}
