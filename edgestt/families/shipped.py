"""A model whose own weights ship in the package. Its parts from Whisper are fetched and converted once."""

import contextlib
import fcntl
import json
import logging
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgestt.errors import ModelError
from edgestt.families import folder, parts
from edgestt.families.model import Model
from edgestt.families.safetensors import Tensors
from edgestt.system.archive import map_archive
from edgestt.system.files import cache_folder, data_folder, replacing, writable_cache_path
from edgestt.text.tokens import Tokens, pieces_of

MODELS = data_folder("models")
_CONVERSION = 1  # Raise it when a change to families/whisper.py gives other weights.
_PARTS = ("encoder", "decoder")

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ShippedModel:
    """A catalogue's entry. `whisper` names a repository, a revision, the `pieces` to fetch and the `marks`."""

    name: str
    about: str
    licence: str
    megabytes: int
    whisper: dict[str, Any]

    @property
    def is_installed(self) -> bool:
        return all(self._ready(part) for part in _PARTS)

    def load(self) -> Model:
        return folder.load_folder(MODELS / self.name, find_part=self._find)

    def get(self) -> Path:
        """Make the whole model in the cache, as a folder that can be copied to another machine."""
        with self._writing() as place:
            for shipped in (MODELS / self.name).iterdir():
                with replacing(place / shipped.name) as draft:
                    shutil.copyfile(shipped, draft)
        for part in _PARTS:
            self._make(part)
        return place

    @property
    def _cache_name(self) -> str:
        """Users give this folder to --model, so a model with other parts leaves it alone and takes a new one."""
        return f"models/{self.name}-{self.whisper['revision'][:8]}-{_CONVERSION}"

    def _find(self, part: str) -> Path:
        return self._ready(part) or self._make(part)

    def _ready(self, part: str) -> Path | None:
        """The package, if the part was built into it; or else the cache, if it is whole there."""
        places = (MODELS / self.name, cache_folder() / self._cache_name)
        return next((place for place in places if _is_whole(place, part)), None)

    @contextlib.contextmanager
    def _writing(self) -> Iterator[Path]:
        place = writable_cache_path(f"{self._cache_name}/{folder.DESCRIPTION}").parent
        try:
            with place.with_name(f".{self.name}.lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                yield place
        except OSError as error:
            raise ModelError(f"cannot write the model to {place}: {error.strerror}") from error

    def _make(self, part: str) -> Path:
        from edgestt.families import whisper

        encoder = parts.load_network(self._find("encoder"), "encoder") if part == "decoder" else None
        with self._writing() as place:
            if _is_whole(place, part):
                return place
            why = f"The cached {part} is damaged" if (place / f"{part}.json").exists() else "First use"
            start, stop = self.whisper["pieces"][part]["bytes"]
            source = f"the {part} of {self.whisper['repository']} ({(stop - start) / 1e6:.0f} MB)"
            _log.info("%s: fetching %s into %s", why, source, place)
            tensors = Tensors(self._fetch("index", part, place).read_bytes(), self._fetch(part, part, place), start)
            if encoder is None:
                parts.save_network(place, part, whisper.encoder_network(tensors))
            else:
                parts.save_decoder(place, whisper.decoder_of(tensors, self._tokens(place), encoder))
            for piece in ("index", "vocabulary", part):
                (place / f"whisper.{piece}").unlink(missing_ok=True)
        return place

    def _tokens(self, place: Path) -> Tokens:
        marks = self.whisper["marks"]
        vocabulary = json.loads(self._fetch("vocabulary", "decoder", place).read_bytes())
        pieces = pieces_of(vocabulary, count=marks["end"])
        return Tokens(pieces, start=tuple(marks["start"]), previous=marks["previous"], end=marks["end"])

    def _fetch(self, name: str, part: str, place: Path) -> Path:
        from edgestt.system.download import download

        hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
        piece = self.whisper["pieces"][name]
        url = f"{hub}/{self.whisper['repository']}/resolve/{self.whisper['revision']}/{piece['file']}"
        path = place / f"whisper.{name}"
        try:
            download(url, path, piece["sha256"], range(*piece["bytes"]) if "bytes" in piece else None)
        except ModelError as error:
            raise ModelError(
                f"{self.name} needs its {part}, but {error}. Connect once, or run `edgestt models get {self.name}` "
                "on a connected machine, copy the folder that it prints, and give that to --model"
            ) from error
        return path


def _is_whole(place: Path, part: str) -> bool:
    try:
        with folder.reading(place):
            parts.load_network(place, part)
            if part == "decoder":
                parts.load_network(place, "context")
                map_archive(place / "writing.npz")
    except ModelError:
        return False
    return True
