"""The language of a stream."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from edgestt.decoding.settings import DecodingSettings
from edgestt.errors import ConfigError, check_types
from edgestt.families import catalogue
from edgestt.families.model import Model
from edgestt.text.languages import as_tag, language_of

_TELLING_SECONDS = 3.0  # With less speech, the decoder's guess counts for less.
_LOYALTY = 3.0  # A natural log: by so much another language must beat one that is well established.
_ESTABLISHED_SECONDS = 6.0
_LONGEST_TAG = 35  # As RFC 5646 advises.

_log = logging.getLogger(__name__)


@dataclass
class LanguageState:
    """A stream's language, and its settings in any language. Unless one is `given`, it follows the speech.

    If there are `candidates`, it is one of those.
    """

    given: str | None
    settings_in: Callable[[str | None], DecodingSettings]
    translates: bool = False
    candidates: tuple[str, ...] = ()
    _has_warned: bool = False
    _current: str | None = None
    _seconds: dict[str, float] = field(default_factory=dict)

    @property
    def code(self) -> str | None:
        """The language of most of the speech."""
        return self.given or max(self._seconds, key=self._seconds.__getitem__, default=None)

    @property
    def settings(self) -> DecodingSettings:
        return self.settings_in(self.code)

    def likeliest(self, log_probs: Mapping[str, float]) -> str | None:
        return max(self.candidates or log_probs, key=log_probs.__getitem__, default=None)

    def choose(self, log_probs: Mapping[str, float], speech_seconds: float) -> str | None:
        """The language for a chunk. A word or two cannot change it, and do not hold it either."""
        likeliest = self.likeliest(log_probs)
        if self.given or likeliest is None or self._current is None:
            return self.given or likeliest
        evidence = (log_probs[likeliest] - log_probs[self._current]) * min(1, speech_seconds / _TELLING_SECONDS) ** 2
        loyalty = _LOYALTY * min(1, self._seconds[self._current] / _ESTABLISHED_SECONDS)
        return likeliest if evidence > loyalty else self._current

    def warn_of_foreign_speech(self) -> None:
        if not self._has_warned:
            self._has_warned = True
            _log.warning(
                "this does not sound like English, which is all that the model knows; "
                "for other languages give --language, or use --model parakeet or whisper-base"
            )

    def note(self, code: str | None, speech_seconds: float) -> None:
        if code:
            self._current = code
            self._seconds = self._seconds | {code: self._seconds.get(code, 0) + speech_seconds}  # A copy keeps its own.


def checked_language(model: Model, language: str | None) -> str | None:
    """A code such as de-AT counts as de. Where a model states no language, the user's word stands."""
    known = model.languages
    if language and len(language) > _LONGEST_TAG:
        raise ConfigError(f"{language[:_LONGEST_TAG]!r}... is too long for a language; use a code such as de")
    if language is None or not known:
        return language or model.language
    code = language_of(language)
    if code in known:
        return code
    others = [name for name, entry in catalogue.entries().items() if code in entry.languages]
    way_out = f"{', '.join(others)} can" if others else "nor can any in `edgestt models list`; use a code such as de"
    raise ConfigError(f"{model.name} cannot hear the language {language!r}; {way_out}")


def usable_tags(model: Model, language: str | Sequence[str] | None) -> list[str]:
    """Of several languages, those that the model knows. If it knows none, the first, which will be refused."""
    check_types(str | list | tuple, language=language)
    given = [language] if isinstance(language, str) else list(language or ())
    for each in given:
        check_types(str, language=each)
    tags = [as_tag(each) for each in given if each]
    return [tag for tag in tags if language_of(tag) in model.languages] or tags[:1]


def check_translates(model: Model) -> None:
    if not model.can_translate:
        raise ConfigError(f"{model.name} cannot translate; a multilingual Whisper, such as whisper-base, can")


def check_dictates(language: str) -> None:
    from edgestt.text.spoken_marks import spoken_marks

    if language not in spoken_marks():
        raise ConfigError(f"dictation knows no marks in the language {language!r}, only in {', '.join(spoken_marks())}")
