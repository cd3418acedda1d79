"""Convert a user's folder of float weights once, into the cache."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from edgestt.families import parts
from edgestt.families.folder import load_folder, loading
from edgestt.families.model import Model
from edgestt.system.files import cache_folder, locked_cache_folder


def load_converted(
    source: Path, files: Callable[[], Iterable[Path]], convert: Callable[[Path], None], is_whole: Callable[[Path], bool]
) -> Model:
    """It is converted again whenever one of its `files` has changed, and then takes the last conversion's place."""
    with loading(source):
        prefix = f"converted-{_digest(str(source.resolve()))}"
        versions = [f"{file.name} {file.stat().st_size} {file.stat().st_mtime_ns}" for file in files()]
        cache_name = f"models/{prefix}-{_digest(f'{versions} {parts.CONVERSION}')}"
        if is_whole(place := cache_folder() / cache_name):
            return load_folder(place)
        with locked_cache_folder(cache_name) as place:
            if not is_whole(place):
                convert(place)
            for outdated in set(place.parent.glob(f"{prefix}-*")) - {place}:
                shutil.rmtree(outdated, ignore_errors=True)
    return load_folder(place)


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:12]
