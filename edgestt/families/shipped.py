"""A model whose own weights ship in the package. Its parts from Whisper are fetched and converted once."""

import json
import logging
import shutil
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgestt.errors import ModelError
from edgestt.families import folder, parts
from edgestt.families.model import Model
from edgestt.families.safetensors import Tensors
from edgestt.families.whisper_tokens import Vocabulary
from edgestt.system.files import cache_folder, data_folder, locked_cache_folder, replacing
from edgestt.system.memory import return_freed_memory

MODELS = data_folder("models")
_SCORER_FOLDER = MODELS / "en-small"  # All share its scorer.
_PARTS = ("encoder", "decoder")

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ShippedModel:
    """A catalogue's entry. `whisper` names a repository, a revision and the `pieces` to fetch."""

    name: str
    about: str
    licence: str
    megabytes: int
    needs: dict[str, float]
    whisper: dict[str, Any]

    languages = ("en",)
    can_translate = False

    @property
    def is_installed(self) -> bool:
        return all(self._ready(part) for part in _PARTS)

    def load(self) -> Model:
        return folder.load_folder(MODELS / self.name, find_part=self._find)

    def get(self) -> Path:
        """Make the whole model in the cache, as a folder that can be copied to another machine."""
        with self._writing() as place:
            for shipped in {*(MODELS / self.name).iterdir(), *_SCORER_FOLDER.glob("*.scorer")}:
                with replacing(place / shipped.name) as draft:
                    shutil.copyfile(shipped, draft)
        for part in _PARTS:
            self._make(part)
        return place

    @property
    def _cache_name(self) -> str:
        """Users give this folder to --model, so a model with other parts leaves it alone and takes a new one."""
        return f"models/{self.name}-{self.whisper['revision'][:8]}-{parts.CONVERSION}"

    def _find(self, part: str) -> Path:
        return _SCORER_FOLDER if part == folder.SCORER else self._ready(part) or self._make(part)

    def _ready(self, part: str) -> Path | None:
        """The package, if the part was built into it; or else the cache, if it is whole there."""
        places = (MODELS / self.name, cache_folder() / self._cache_name)
        return next((place for place in places if parts.is_whole(place, part)), None)

    def _writing(self) -> AbstractContextManager[Path]:
        return locked_cache_folder(self._cache_name)

    def _make(self, part: str) -> Path:
        from edgestt.families import whisper

        encoder = parts.load_network(self._find("encoder"), "encoder") if part == "decoder" else None
        with self._writing() as place:
            if parts.is_whole(place, part):
                return place
            why = f"The cached {part} is damaged" if (place / f"{part}.json").exists() else "First use"
            start, stop = self.whisper["pieces"][part]["bytes"]
            source = f"the {part} of {self.whisper['repository']} ({(stop - start) / 1e6:.0f} MB)"
            _log.info("%s: fetching %s into %s", why, source, place)
            tensors = Tensors.of_span(
                self._fetch("index", part, place).read_bytes(), self._fetch(part, part, place), start
            )
            if encoder is None:
                parts.save_network(place, part, whisper.encoder_network(tensors))
            else:
                vocabulary = json.loads(self._fetch("vocabulary", part, place).read_bytes())
                parts.save_decoder(place, whisper.decoder_of(tensors, Vocabulary(vocabulary), encoder))
            return_freed_memory()
            for piece in ("index", "vocabulary", part):
                (place / f"whisper.{piece}").unlink(missing_ok=True)
        return place

    def _fetch(self, name: str, part: str, place: Path) -> Path:
        from edgestt.system.download import download, hub_url

        piece = self.whisper["pieces"][name]
        url = hub_url(self.whisper["repository"], self.whisper["revision"], piece["file"])
        path = place / f"whisper.{name}"
        try:
            download(url, path, piece["sha256"], range(*piece["bytes"]) if "bytes" in piece else None)
        except ModelError as error:
            raise ModelError(
                f"{self.name} needs its {part}, but {error}. Connect once, or run `edgestt models get {self.name}` "
                "on a connected machine, copy the folder that it prints, and give that to --model"
            ) from error
        return path
