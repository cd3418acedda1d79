"""The delegate and thread count that `edgestt bench --save` found fastest, for each board and model."""

import json
import logging
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from edgestt.delegates import GPU, NAMES
from edgestt.delegates.base import MOST_THREADS
from edgestt.errors import ConfigError
from edgestt.families.model import Model
from edgestt.placement.board import ACOUSTIC, ENCODER, SPEAKERS, TIMING
from edgestt.system.files import config_folder, write_whole

VERSION = 2

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tuning:
    """In version 1 a delegate ran only the acoustic network, so its entries are not `for_all_networks`."""

    delegate: str
    threads: int
    device: str | None = None
    for_all_networks: bool = False

    def __post_init__(self) -> None:
        counted = type(self.threads) is int and 0 < self.threads <= MOST_THREADS
        if self.delegate not in NAMES or not counted or not isinstance(self.device, str | None):
            raise ValueError(f"{self} is not valid")

    def holds_for(self, role: str) -> bool:
        if role == ACOUSTIC or (role == ENCODER and self.delegate == GPU):
            return True
        return self.for_all_networks and role not in (TIMING, SPEAKERS)


def tuning_path() -> Path:
    return config_folder() / "tuning.json"


def _key(board: str, model: Model) -> str:
    """Speed follows a model's shape, and most Coqui files share one name."""
    widest = model.first_pass.acoustic.widest if model.first_pass else 0
    return f"{board}/{model.name}/{widest}"


def _read() -> dict[str, Tuning]:
    try:
        saved: Any = json.loads(tuning_path().read_bytes())
        if saved["version"] not in (1, VERSION):
            raise ValueError(f"its version is {saved['version']}, not {VERSION}")
        return {key: Tuning(**fields) for key, fields in saved["entries"].items()}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise ConfigError(f"{tuning_path()} cannot be used ({error}); delete it, and save again") from error


def saved_tuning(board: str, model: Model) -> Tuning | None:
    try:
        return _read().get(_key(board, model))
    except ConfigError as error:
        _log.warning("%s", error)
        return None


def save_tuning(board: str, model: Model, tuning: Tuning) -> None:
    entries = {key: asdict(each) for key, each in (_read() | {_key(board, model): tuning}).items()}
    try:
        tuning_path().parent.mkdir(parents=True, exist_ok=True)
        write_whole(tuning_path(), json.dumps({"version": VERSION, "entries": entries}, indent=2).encode())
    except OSError as error:
        raise ConfigError(f"cannot write {tuning_path()}: {error.strerror}") from error
