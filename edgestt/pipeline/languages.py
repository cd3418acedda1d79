"""The language of a stream."""

from collections.abc import Callable
from dataclasses import dataclass

from edgestt.decoding.settings import DecodingSettings
from edgestt.errors import ConfigError
from edgestt.families import catalogue
from edgestt.families.model import Model
from edgestt.text.languages import language_of


@dataclass
class LanguageState:
    """A stream's language, and its settings in any language. Unless given, `code` is that of the first speech."""

    code: str | None
    settings_in: Callable[[str | None], DecodingSettings]

    @property
    def settings(self) -> DecodingSettings:
        return self.settings_in(self.code)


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
