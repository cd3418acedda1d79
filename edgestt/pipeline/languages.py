"""The language that a user asks of a model."""

from edgestt.errors import ConfigError
from edgestt.families import catalogue
from edgestt.families.model import Model
from edgestt.text.languages import language_of


def known_languages(model: Model) -> tuple[str, ...]:
    """Empty where the model's files do not say."""
    return model.languages or ((model.language,) if model.language else ())


def checked_language(model: Model, language: str | None) -> str | None:
    """A code such as de-AT counts as de. Where a model states no language, the user's word stands."""
    known = known_languages(model)
    if language is None or not known:
        return language or model.language
    code = language_of(language)
    if code in known:
        return code
    others = [name for name, entry in catalogue.entries().items() if code in entry.languages]
    way_out = f"{', '.join(others)} can" if others else "nor can any in `edgestt models list`; use a code such as de"
    raise ConfigError(f"{model.name} cannot hear the language {language!r}; {way_out}")
