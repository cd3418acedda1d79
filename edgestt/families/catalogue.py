"""The models that have a name, and fetching them."""

import functools
import logging
import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from edgestt.errors import ModelError
from edgestt.families.model import Model
from edgestt.families.parakeet_sources import ParakeetDownload
from edgestt.families.plain_whisper import WhisperDownload
from edgestt.families.shipped import MODELS, ShippedModel
from edgestt.system.files import cache_folder

DEFAULT = "en-small"

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CoquiDownload:
    """A DeepSpeech or Coqui model on the web. `files` maps each name under `url` to its SHA-256, or to nothing."""

    name: str
    about: str
    licence: str
    megabytes: int
    language: str
    url: str
    files: dict[str, str]
    needs: dict[str, float] = field(default_factory=dict)

    can_translate = False

    @property
    def languages(self) -> tuple[str, ...]:
        return (self.language,)

    @property
    def folder(self) -> Path:
        return cache_folder() / "models" / self.name

    @property
    def is_installed(self) -> bool:
        return all((self.folder / name).exists() for name in self.files)

    def load(self) -> Model:
        from edgestt.families.coqui_files import load_coqui_folder

        if not self.is_installed:
            raise ModelError(f"{self.name} is not downloaded; run `edgestt models get {self.name}`")
        return replace(load_coqui_folder(self.folder), name=self.name, language=self.language)

    def get(self) -> Path:
        for name, checksum in self.files.items():
            _get_file(self.url + name, self.folder / name, checksum)
        return self.folder


Entry = ShippedModel | WhisperDownload | ParakeetDownload | CoquiDownload
_FAMILIES = {"shipped": ShippedModel, "whisper": WhisperDownload, "parakeet": ParakeetDownload, "coqui": CoquiDownload}


@functools.cache
def entries() -> dict[str, Entry]:
    table = tomllib.loads((MODELS / "catalogue.toml").read_text(encoding="utf-8"))
    return {name: _FAMILIES[fields.pop("family")](name, **fields) for name, fields in table.items()}


def get(choice: str, checksum: str | None = None) -> Path:
    """Fetch a named model or a URL, and return what to give to `--model` or `--scorer`."""
    import hashlib
    import urllib.parse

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
    return entry.get()


def _get_file(url: str, path: Path, checksum: str | None) -> Path:
    from edgestt.system.download import download

    if not checksum:
        _log.warning("no checksum is known for %s, so it is not verified", path.name)
    download(url, path, checksum)
    return path
