"""Find the recordings in a folder."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

_SUFFIX = re.compile(
    r"\.(wave?|flac|mp[234]|og[gav]|opus|spx|m4[abv]|aac|e?ac3|dts|aif[fc]?|au|caf|w64|rf64|sph|ape|wv|amr|3g[p2]"
    r"|web[ma]|mk[av]|mov|avi|m?2?ts|mpe?g|vob|wm[av]|asf|flv)",
    re.IGNORECASE,
)


def is_named_like_audio(path: Path) -> bool:
    return bool(_SUFFIX.fullmatch(path.suffix))


def files_under(folder: Path, above: frozenset[str] = frozenset()) -> Iterator[Path]:
    """All but the hidden ones. Linked folders are followed, unless they lead back to one `above`."""
    real = os.path.realpath(folder)
    if real in above:
        return
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if path.is_dir() and os.access(path, os.R_OK | os.X_OK):
            yield from files_under(path, above | {real})
        elif path.is_file() or path.is_dir():
            yield path


def audio_files(folder: Path) -> list[Path]:
    return [path for path in files_under(folder) if is_named_like_audio(path)]
