"""A result in each of OpenAI's formats. docs/http.md says what the fields hold."""

import math
import statistics
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

from edgestt import Result, Segment
from edgestt.output.formats import places
from edgestt.output.style import WRITTEN
from edgestt.output.subtitles import shown_words
from edgestt.results import joined
from edgestt.text.languages import NAMES

WARNINGS_HEADER = "X-Edgestt-Warnings"
_LEAST_CONFIDENCE = 1e-3


def text_of(segments: Iterable[Segment]) -> str:
    return joined(segment.written for segment in segments)


def usage(seconds: float) -> dict[str, Any]:
    return {"type": "duration", "seconds": math.ceil(seconds)}


def additions(result: Result, warnings: Sequence[str]) -> dict[str, Any]:
    """The languages that were heard, and our own field: what went wrong, how long the work took and where it ran."""
    codes = dict.fromkeys(segment.language for segment in result.segments if segment.language)
    own = {"warnings": list(warnings), "rtf": result.rtf, "compute_seconds": result.compute_seconds}
    return {"languages": [{"code": code} for code in codes], "edgestt": own | places(result)}


def plain_json(result: Result) -> dict[str, Any]:
    return {"text": text_of(result.segments), "usage": usage(result.audio_seconds)}


def verbose_json(result: Result, task: str, with_words: bool) -> dict[str, Any]:
    language = "en" if task == "translate" else result.language or ""
    fields = plain_json(result) | {
        "task": task,
        "language": NAMES.get(language, language),
        "duration": result.audio_seconds,
        "segments": [_verbose_segment(number, segment) for number, segment in enumerate(result.segments)],
    }
    if with_words:
        words = shown_words(result.words, WRITTEN)
        fields["words"] = [{"word": word.word, "start": word.start, "end": word.end} for word in words]
    return fields


def _verbose_segment(number: int, segment: Segment) -> dict[str, Any]:
    text = segment.written.encode()
    return {
        "id": number,
        "start": segment.start,
        "end": segment.end,
        "text": segment.written,
        "temperature": 0.0,
        "avg_logprob": statistics.fmean(math.log(max(word.confidence, _LEAST_CONFIDENCE)) for word in segment.words),
        "compression_ratio": len(text) / len(zlib.compress(text)),
        # Clients insist on these, which we do not compute.
        "seek": 0,
        "tokens": [],
        "no_speech_prob": 0.0,
    }


def diarized_segments(result: Result) -> list[dict[str, Any]]:
    return [
        {
            "type": "transcript.text.segment",
            "id": f"seg_{number}",
            "start": segment.start,
            "end": segment.end,
            "text": segment.written,
            "speaker": segment.speaker,
        }
        for number, segment in enumerate(result.segments)
    ]


def diarized_json(result: Result) -> dict[str, Any]:
    own = {"task": "transcribe", "duration": result.audio_seconds, "segments": diarized_segments(result)}
    return plain_json(result) | own
