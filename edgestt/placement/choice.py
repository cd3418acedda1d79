"""The model for a board and a language, where the user names none."""

import logging

from edgestt.errors import ConfigError
from edgestt.families import catalogue
from edgestt.placement.board import Board
from edgestt.system.memory import spare_megabytes
from edgestt.text.languages import language_of

_log = logging.getLogger(__name__)


def model_for(board: Board, language: str | None, translates: bool = False) -> str:
    """The first in the profile that can do what is asked, and fits in the memory. The very first is always tried."""
    entries = catalogue.entries()
    if unknown := [name for name in board.models if name not in entries]:
        raise ConfigError(f"the {board.name} profile lists the model {unknown[0]!r}; choose from {', '.join(entries)}")
    able = [
        entry
        for entry in map(entries.__getitem__, board.models)
        if (language is None or language_of(language) in entry.languages) and (entry.can_translate or not translates)
    ]
    if not able or able[0].name == board.models[0]:
        return board.models[0]  # Its own error names the way out.
    room = min(board.memory_budget_mb, spare_megabytes())
    entry = next((each for each in able if each.needs["memory_mb"] <= room), able[-1])
    download = "" if entry.is_installed else f", a download of {entry.megabytes} MB"
    _log.info("Using the model %s%s; --model chooses another", entry.name, download)
    return entry.name
