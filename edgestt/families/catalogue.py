"""The models that have a name, and fetching them."""

import hashlib
import logging
import tomllib
import urllib.parse
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from edgestt.errors import ModelError
from edgestt.families import default
from edgestt.system.files import cache_folder, sha256

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    """`files` maps each name under `url` to its SHA-256, or to nothing."""

    name: str
    about: str
    licence: str
    megabytes: int
    url: str = ""
    files: dict[str, str] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        return cache_folder() / "models" / self.name

    @property
    def is_installed(self) -> bool:
        if self.name == default.NAME:
            return default.ready_encoder() is not None
        return all((self.folder / name).exists() for name in self.files)


def entries() -> dict[str, Entry]:
    table = tomllib.loads((default.SHIPPED.parent / "catalogue.toml").read_text(encoding="utf-8"))
    return {name: Entry(name, **fields) for name, fields in table.items()}


def get(choice: str, checksum: str | None = None) -> Path:
    """Fetch a named model or a URL, and return what to give to `--model` or `--scorer`."""
    url = urllib.parse.urlsplit(choice)
    if url.scheme in ("http", "https"):
        # Most models are called model.tflite, so each URL has a folder of its own.
        folder = cache_folder() / "models" / hashlib.sha256(choice.encode()).hexdigest()[:12]
        name = PurePosixPath(urllib.parse.unquote(url.path)).name
        if not name.strip("."):
            raise ModelError(f"{choice}: the URL names no file")
        _log.info("Licence: not known; see where the file is published")
        return _get_file(choice, folder / name, checksum)
    entry = entries().get(choice)
    if entry is None:
        raise ModelError(f"no model is called {choice!r}; give a URL or one of {', '.join(entries())}")
    _log.info("%s: %s. Licence: %s", entry.name, entry.about, entry.licence)
    if entry.name == default.NAME:
        return default.assemble_folder()
    for name, known in entry.files.items():
        _get_file(entry.url + name, entry.folder / name, known)
    return entry.folder


def _get_file(url: str, path: Path, checksum: str | None) -> Path:
    from edgestt.system.download import download

    if not checksum:
        _log.warning("no checksum is known for %s, so it is not verified", path.name)
    if not path.exists() or (checksum and sha256(path) != checksum):
        download(url, path, checksum)
    return path
