"""A catalogue's entry whose float weights are fetched from the hub, and converted once."""

import logging
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from edgestt.families import parts
from edgestt.families.folder import load_folder
from edgestt.families.model import Model
from edgestt.system.files import cache_folder, locked_cache_folder
from edgestt.system.memory import require_memory

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class HubModel(ABC):
    name: str
    about: str
    licence: str
    megabytes: int
    needs: dict[str, float]
    repository: str
    revision: str

    @property
    def is_installed(self) -> bool:
        return self._is_whole(cache_folder() / self._cache_name)

    def load(self) -> Model:
        return load_folder(self.get())

    def get(self) -> Path:
        if self.is_installed:
            return cache_folder() / self._cache_name
        require_memory(self.needs["memory_mb"], self.name, "`edgestt models list` shows smaller models")
        with locked_cache_folder(self._cache_name) as place:
            if not self._is_whole(place):
                _log.info("First use: fetching %s (%d MB) into %s", self.repository, self.megabytes, place)
                self._fetch_into(place)
        return place

    @property
    def _cache_name(self) -> str:
        return f"models/{self.name}-{self.revision[:8]}-{parts.CONVERSION}"

    @abstractmethod
    def _is_whole(self, place: Path) -> bool: ...

    @abstractmethod
    def _fetch_into(self, place: Path) -> None:
        """Leave a model folder there."""
