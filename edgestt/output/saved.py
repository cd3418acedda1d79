"""Read results back from the JSON that `transcribe` writes, in any version. docs/cli.md has the fields."""

import collections
import json
import math
import re
from collections.abc import Iterator
from numbers import Real
from typing import Any

from edgestt.errors import ConfigError, naming
from edgestt.output.formats import RESULT_VERSION, Transcript
from edgestt.results import Alternative, Result, Segment, Word, checked_names, with_speaker
from edgestt.text.normalise import check_well_formed, without_controls

_NOT_SPACE = re.compile(r"\S")
_REQUIRED: Any = object()
_LONGEST_SECONDS = 1e9


def read_transcripts(text: str) -> list[Transcript]:
    """A batch has one object after another."""
    transcripts = list(map(_transcript, _objects(text)))
    if not transcripts:
        raise ConfigError("it is empty")
    return transcripts


def _objects(text: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(), 0
    while first := _NOT_SPACE.search(text, position):
        try:
            fields, position = decoder.raw_decode(text, first.start())
        except (ValueError, RecursionError) as error:
            raise ConfigError(f"it is not valid JSON ({error}); `transcribe --format json` saves a result") from error
        yield fields


def _field(fields: Any, name: str, kind: Any, default: Any = _REQUIRED) -> Any:
    value = fields.get(name) if isinstance(fields, dict) else None
    if value is None and default is _REQUIRED:
        raise ConfigError(f"it has no `{name}`, so it is not what `transcribe --format json` writes")
    if value is None:
        return default
    if not isinstance(value, kind) or (kind is Real and not 0 <= value < _LONGEST_SECONDS):
        raise ConfigError(f"its `{name}` cannot be {value!r:.60}")
    return value


def _text(fields: Any, name: str, default: Any = _REQUIRED) -> str:
    text = _field(fields, name, str, default)
    check_well_formed(text)
    return "\n".join(map(without_controls, text.split("\n")))


def _word(fields: Any) -> Word:
    spoken, (start, end) = _text(fields, "word"), (_field(fields, name, Real) for name in ("start", "end"))
    return Word(spoken, start, end, _field(fields, "confidence", Real, 1.0), _text(fields, "written", spoken))


def _own_words(fields: Any, unclaimed: collections.deque[Any]) -> list[Word]:
    """A segment lists its words, or else has the next of the result's, up to its end."""
    if listed := _field(fields, "words", list, []):
        return list(map(_word, listed))
    words: list[Word] = []
    end, spoken = _field(fields, "end", Real), _text(fields, "text")
    written = _text(fields, "written", spoken)

    def is_whole() -> bool:
        best = Alternative(tuple(words), 0.0)
        return (best.text, best.written) == (spoken, written)

    while unclaimed and _word(unclaimed[0]).end <= end and not (words and words[-1].end == end and is_whole()):
        words.append(_word(unclaimed.popleft()))
    if not (words and is_whole()):
        raise ConfigError("its text is not that of its `words`; make a correction in both")
    return words


def _segment(fields: Any, unclaimed: collections.deque[Any]) -> Segment:
    segment = Segment(
        (Alternative(tuple(_own_words(fields, unclaimed)), score=-math.inf),),
        matched=_field(fields, "matched", bool, None),
        slots=_field(fields, "slots", dict, {}),
        language=_field(fields, "language", str, None),
        match_confidence=_field(fields, "match_confidence", Real, None),
        intent=_field(fields, "intent", str, None),
    )
    speaker = _text(fields, "speaker", "")
    return with_speaker(segment, *checked_names([speaker])) if speaker else segment


def _transcript(fields: Any) -> Transcript:
    if (version := _field(fields, "version", int, 1)) > RESULT_VERSION:
        raise ConfigError(f"its version is {version}, but this edgestt reads version {RESULT_VERSION}; upgrade edgestt")
    language = _field(fields, "language", str, None)
    segments, unclaimed = [], collections.deque(_field(fields, "words", list, []))
    for number, each in enumerate(_field(fields, "segments", list), 1):
        with naming(f"segment {number}", ConfigError):
            segments.append(_segment({"language": language} | each if isinstance(each, dict) else each, unclaimed))
    if unclaimed:
        raise ConfigError(f"its last {len(unclaimed)} words are in no segment")
    result = Result(
        segments=tuple(segments),
        audio_seconds=_field(fields, "audio_seconds", Real),
        compute_seconds=_field(fields, "compute_seconds", Real, 0.0),
        stages=_field(fields, "stages", dict, {}),
        placement=_field(fields, "placement", dict, {}),
        language=language,
        **{name: _field(fields, name, str, "") for name in ("model", "board", "delegate", "device", "frontend_device")},
    )
    return Transcript(
        result,
        file=_field(fields, "file", str, ""),
        load_seconds=_field(fields, "load_seconds", Real, 0.0),
        is_partial=_field(fields, "partial", bool, False),
    )
