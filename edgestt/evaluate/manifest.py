"""A manifest: a table of audio files and what is said in them, as editors and spreadsheets save it."""

import csv
import os
import re
from dataclasses import dataclass
from pathlib import Path

from edgestt.errors import ConfigError
from edgestt.system.textfile import read_text

_PATH_NAMES = ("path", "wav_filename", "file", "audio")
_SENTENCE_NAMES = ("sentence", "transcript", "text")
_SEPARATORS = "\t,;"
_MOST_TITLE_LINES = 5


@dataclass(frozen=True)
class Entry:
    path: Path
    sentence: str


def _fields(line: str, separator: str) -> list[str]:
    """Common Voice leaves quotation marks unescaped, so a row never runs on past its line."""
    try:
        fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        fields = line.split(separator)
    return [field.strip() for field in fields]


def _locate(name: str, folder: Path) -> Path:
    """Common Voice keeps its audio under clips/, and Windows writes backslashes."""
    names = (os.path.expanduser(name), name.replace("\\", "/"))
    places = [base / each for base in (folder, folder / "clips") for each in names]
    return next((place for place in places if os.path.exists(place)), places[0])


def _find_header(path: Path, lines: list[tuple[int, str]]) -> tuple[int, str, list[str]]:
    """Its place among the lines, its separator and its names. A spreadsheet may have a title above it."""
    for place, (_, line) in enumerate(lines[:_MOST_TITLE_LINES]):
        for separator in _SEPARATORS:
            header = [field.lower() for field in _fields(line, separator)]
            if {*header} & {*_PATH_NAMES} and {*header} & {*_SENTENCE_NAMES}:
                return place, separator, header
    raise ConfigError(f"{path}: its first line must name the columns `path` and `sentence`, with a tab between")


def read_manifest(path: Path) -> list[Entry]:
    numbered = enumerate(read_text(path).split("\n"), 1)
    lines = [(number, line) for number, line in numbered if not re.match(r"[\s,;]*$|\s*#(\s|$)|```", line)]
    place, separator, header = _find_header(path, lines)
    while not header[-1]:
        header.pop()
    path_column = next(header.index(name) for name in _PATH_NAMES if name in header)
    sentence_column = next(header.index(name) for name in _SENTENCE_NAMES if name in header)

    entries = []
    for number, line in lines[place + 1 :]:
        fields = _fields(line, separator)
        if sentence_column == len(header) - 1 < len(fields):  # A sentence may hold the separator, unquoted.
            fields[sentence_column] = " ".join(fields[sentence_column:]).strip()
        if len(fields) <= max(path_column, sentence_column) or not fields[path_column]:
            raise ConfigError(f"{path}, line {number}: expected a path and a sentence, with {separator!r} between")
        entries.append(Entry(_locate(fields[path_column], path.parent), fields[sentence_column]))
    if not entries:
        raise ConfigError(f"{path}: it lists no audio")
    return entries
