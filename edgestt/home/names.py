"""A home's names, and the file that holds them. docs/formats.md has the format."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgestt.errors import ConfigError, naming
from edgestt.system.files import write_whole
from edgestt.system.textfile import read_text

VERSION = 1
_KEYS = ("version", "entities", "areas", "floors", "sentences")


@dataclass(frozen=True)
class Home:
    """`entities` gives the domains of each name or alias. `sentences` are templates that set off automations."""

    entities: dict[str, list[str]]
    areas: list[str]
    floors: list[str]
    sentences: list[str]

    @property
    def names(self) -> list[str]:
        return [*self.entities, *self.areas, *self.floors]

    def __str__(self) -> str:
        return f"{len(self.entities)} names, {len(self.areas)} areas and {len(self.floors)} floors"


def _texts(value: Any, what: str) -> list[str]:
    if not (isinstance(value, list) and all(isinstance(each, str) for each in value)):
        raise ConfigError(f"{what} must be a list of texts, not {value!r:.60}")
    return value


def _domains(name: str, value: Any) -> list[str]:
    """A misspelled one would leave its entity out of the sentences unnoticed."""
    written = [value] if isinstance(value, str) else _texts(value, f"the domain of {name!r}")
    domains = [each.strip().lower() for each in written]
    for domain in domains:
        if not re.fullmatch("[a-z0-9_]+", domain):
            raise ConfigError(f'the domain of {name!r} is {domain!r}; it must be one such as "light" or "media_player"')
    return domains


def read_home(path: Path) -> Home:
    text = read_text(path)
    with naming(path, ConfigError):
        try:
            fields = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ConfigError(f"it is not valid JSON: {error}") from error
        if not isinstance(fields, dict) or not isinstance(fields.get("entities"), dict):
            raise ConfigError('it needs "entities", which gives each name its domain, as in {"Desk Lamp": "light"}')
        if fields.get("version", VERSION) != VERSION:
            raise ConfigError(f"its version is {fields['version']!r}, not {VERSION}; upgrade edgestt")
        if unknown := [key for key in fields if key not in _KEYS]:
            raise ConfigError(f"{unknown[0]!r} is not a key of a home; the keys are {', '.join(_KEYS)}")
        entities = {name: _domains(name, value) for name, value in fields["entities"].items()}
        return Home(
            entities=entities,
            areas=_texts(fields.get("areas", []), "areas"),
            floors=_texts(fields.get("floors", []), "floors"),
            sentences=_texts(fields.get("sentences", []), "sentences"),
        )


def write_home(path: Path, home: Home) -> None:
    write_whole(path, json.dumps({"version": VERSION, **vars(home)}, indent=1).encode())
