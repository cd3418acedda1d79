"""The language of a stream."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from edgestt.decoding.settings import DecodingSettings
from edgestt.errors import ConfigError
from edgestt.families import catalogue
from edgestt.families.model import EncoderDecoderModel, Model
from edgestt.text.languages import language_of

_TELLING_SECONDS = 3.0  # With less speech, the decoder's guess counts for less.
_LOYALTY = 3.0  # A natural log: by so much another language must beat one that is well established.
_ESTABLISHED_SECONDS = 6.0


@dataclass
class LanguageState:
    """A stream's language, and its settings in any language. Unless one is `given`, it follows the speech."""

    given: str | None
    settings_in: Callable[[str | None], DecodingSettings]
    translates: bool = False
    _current: str | None = None
    _seconds: dict[str, float] = field(default_factory=dict)

    @property
    def code(self) -> str | None:
        """The language of most of the speech."""
        return self.given or max(self._seconds, key=self._seconds.__getitem__, default=None)

    @property
    def settings(self) -> DecodingSettings:
        return self.settings_in(self.code)

    def choose(self, log_probs: Mapping[str, float], speech_seconds: float) -> str | None:
        """The language for a chunk. A word or two cannot change it, and do not hold it either."""
        likeliest = max(log_probs, key=log_probs.__getitem__, default=None)
        if self.given or likeliest is None or self._current is None:
            return self.given or likeliest
        evidence = (log_probs[likeliest] - log_probs[self._current]) * min(1, speech_seconds / _TELLING_SECONDS) ** 2
        loyalty = _LOYALTY * min(1, self._seconds[self._current] / _ESTABLISHED_SECONDS)
        return likeliest if evidence > loyalty else self._current

    def note(self, code: str | None, speech_seconds: float) -> None:
        if code:
            self._current = code
            self._seconds[code] = self._seconds.get(code, 0) + speech_seconds


def checked_language(model: Model, language: str | None) -> str | None:
    """A code such as de-AT counts as de. Where a model states no language, the user's word stands."""
    known = model.languages
    if language is None or not known:
        return language or model.language
    code = language_of(language)
    if code in known:
        return code
    others = [name for name, entry in catalogue.entries().items() if code in entry.languages]
    way_out = f"{', '.join(others)} can" if others else "nor can any in `edgestt models list`; use a code such as de"
    raise ConfigError(f"{model.name} cannot hear the language {language!r}; {way_out}")


def check_translates(model: Model) -> None:
    if not isinstance(model, EncoderDecoderModel) or len(model.languages) < 2:
        raise ConfigError(f"{model.name} cannot translate; a multilingual Whisper, such as whisper-base, can")
