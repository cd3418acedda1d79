"""The settings of a realtime transcription session, in the shape of OpenAI's present protocol or of its beta."""

from dataclasses import dataclass, replace
from typing import Any

from edgestt.audio.pcm import PcmFormat
from edgestt.server.openai.errors import invalid

_FORMATS = {
    "audio/pcm": PcmFormat(24_000, 1, "s16le"),
    "audio/pcmu": PcmFormat(8000, 1, "mulaw"),
    "audio/pcma": PcmFormat(8000, 1, "alaw"),
}
_BETA_FORMATS = {"pcm16": "audio/pcm", "g711_ulaw": "audio/pcmu", "g711_alaw": "audio/pcma"}
_SHORTEST_SILENCE_MILLISECONDS = 100
_LONGEST_SILENCE_MILLISECONDS = 600_000


def _field(parent: dict[str, Any], name: str, kind: type) -> Any:
    """One that is absent or null is empty."""
    value = parent.get(name)
    if value is not None and not isinstance(value, kind):
        raise invalid(name, f"{name} cannot be {value!r:.60}")
    return value or kind()


def _turn_changes(given: dict[str, Any]) -> dict[str, Any]:
    if "turn_detection" not in given:
        return {}
    changes: dict[str, Any] = {"finds_turns": given["turn_detection"] is not None}
    if (silence := _field(given, "turn_detection", dict).get("silence_duration_ms")) is not None:
        if type(silence) not in (int, float) or not 0 <= silence <= _LONGEST_SILENCE_MILLISECONDS:
            message = f"silence_duration_ms must be a number from 0 to {_LONGEST_SILENCE_MILLISECONDS}"
            raise invalid("silence_duration_ms", message)
        changes["silence_milliseconds"] = max(round(silence), _SHORTEST_SILENCE_MILLISECONDS)
    return changes


def _transcription_changes(wanted: dict[str, Any]) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    if "keywords" in wanted:
        changes["keywords"] = tuple(_field(wanted, "keywords", list))
    if "prompt" in wanted:
        changes["prompt"] = _field(wanted, "prompt", str)
    if "language" in wanted or "languages" in wanted:
        languages = _field(wanted, "languages", list) or [_field(wanted, "language", str)]
        changes["languages"] = tuple(str(each) for each in languages if each)
    return changes


@dataclass(frozen=True)
class SessionSettings:
    """Unless it `finds_turns` itself, the client's commits end them."""

    format_name: str = "audio/pcm"
    form: PcmFormat = _FORMATS["audio/pcm"]
    languages: tuple[str, ...] = ()
    keywords: tuple[object, ...] = ()
    prompt: str = ""
    finds_turns: bool = True
    silence_milliseconds: int | None = None

    def updated(self, event: dict[str, Any]) -> "SessionSettings":
        """A field that the event leaves out stays as it was."""
        session = _field(event, "session", dict)
        given = session | _field(_field(session, "audio", dict), "input", dict)
        settings = self._with_format(_field(given, "format", dict), _field(given, "input_audio_format", str))
        wanted = _field(given, "transcription", dict) or _field(given, "input_audio_transcription", dict)
        return replace(settings, **_turn_changes(given), **_transcription_changes(wanted))

    def described(self, model: str) -> dict[str, Any]:
        silence = {"silence_duration_ms": self.silence_milliseconds} if self.silence_milliseconds else {}
        audio_input = {
            "format": {"type": self.format_name, "rate": self.form.sample_rate},
            "transcription": {"model": model, "language": next(iter(self.languages), None)},
            "turn_detection": {"type": "server_vad"} | silence if self.finds_turns else None,
        }
        return {"type": "transcription", "object": "realtime.transcription_session", "audio": {"input": audio_input}}

    def _with_format(self, given: dict[str, Any], beta_name: str) -> "SessionSettings":
        if not (given or beta_name):
            return self
        name = _BETA_FORMATS.get(beta_name, beta_name) or _field(given, "type", str) or self.format_name
        if name not in _FORMATS:
            raise invalid("format", f"there is no audio format {name!r:.60}; there are {', '.join(_FORMATS)}")
        usual = self.form if name == self.format_name else _FORMATS[name]
        return replace(
            self, format_name=name, form=replace(usual, sample_rate=_field(given, "rate", int) or usual.sample_rate)
        )
