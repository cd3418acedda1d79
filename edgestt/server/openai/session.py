"""The settings of a realtime transcription session, in the shape of OpenAI's present protocol or of its beta."""

from dataclasses import dataclass, replace
from typing import Any

from edgestt.audio.pcm import PcmFormat
from edgestt.server.openai.errors import invalid
from edgestt.server.openai.prompts import prompt_terms

_FORMATS = {
    "audio/pcm": PcmFormat(24_000, 1, "s16le"),
    "audio/pcmu": PcmFormat(8000, 1, "mulaw"),
    "audio/pcma": PcmFormat(8000, 1, "alaw"),
}
_BETA_FORMATS = {"pcm16": "audio/pcm", "g711_ulaw": "audio/pcmu", "g711_alaw": "audio/pcma"}


def _field(parent: dict[str, Any], name: str, kind: type) -> Any:
    """One that is absent or null is empty."""
    value = parent.get(name)
    if value is not None and not isinstance(value, kind):
        raise invalid(name, f"{name} cannot be {value!r:.60}")
    return value or kind()


@dataclass(frozen=True)
class SessionSettings:
    """Unless it `finds_turns` itself, the client's commits end them."""

    format_name: str = "audio/pcm"
    form: PcmFormat = _FORMATS["audio/pcm"]
    language: str | None = None
    requested_words: tuple[object, ...] = ()
    finds_turns: bool = True

    def updated(self, event: dict[str, Any]) -> "SessionSettings":
        session = _field(event, "session", dict)
        given = session | _field(_field(session, "audio", dict), "input", dict)
        settings = self._with_format(_field(given, "format", dict), _field(given, "input_audio_format", str))
        if "turn_detection" in given:
            settings = replace(settings, finds_turns=given["turn_detection"] is not None)
        if wanted := _field(given, "transcription", dict) or _field(given, "input_audio_transcription", dict):
            words = (*_field(wanted, "keywords", list), *prompt_terms(_field(wanted, "prompt", str)))
            settings = replace(settings, language=_field(wanted, "language", str) or None, requested_words=words)
        return settings

    def described(self, model: str) -> dict[str, Any]:
        audio_input = {
            "format": {"type": self.format_name, "rate": self.form.sample_rate},
            "transcription": {"model": model, "language": self.language},
            "turn_detection": {"type": "server_vad"} if self.finds_turns else None,
        }
        return {"type": "transcription", "object": "realtime.transcription_session", "audio": {"input": audio_input}}

    def _with_format(self, given: dict[str, Any], beta_name: str) -> "SessionSettings":
        if not (given or beta_name):
            return self
        name = _BETA_FORMATS.get(beta_name, beta_name) or _field(given, "type", str) or "audio/pcm"
        if name not in _FORMATS:
            raise invalid("format", f"there is no audio format {name!r:.60}; there are {', '.join(_FORMATS)}")
        usual = _FORMATS[name]
        return replace(
            self, format_name=name, form=replace(usual, sample_rate=_field(given, "rate", int) or usual.sample_rate)
        )
