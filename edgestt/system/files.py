"""Where edgestt keeps things, and how it writes them: whole, then renamed."""

import atexit
import contextlib
import fcntl
import functools
import hashlib
import importlib
import logging
import mmap
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from edgestt.errors import ModelError

_log = logging.getLogger(__name__)
_BLOCK = 1 << 20
_DRAFT_DIGITS = 12
_DRAFTS = "." + "[0-9a-f]" * _DRAFT_DIGITS + ".*"


def _user_folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or os.path.expanduser(f"~/{default}")) / "edgestt"


def data_folder(name: str) -> Path:
    """`boards` or `models`, which ship inside the package, but lie beside it in a checkout."""
    return Path(str(importlib.import_module(f"edgestt.{name}").__file__)).parent


def config_folder() -> Path:
    return _user_folder("XDG_CONFIG_HOME", ".config")


def cache_folder() -> Path:
    chosen = os.environ.get("EDGESTT_CACHE")
    return Path(chosen) if chosen else _user_folder("XDG_CACHE_HOME", ".cache")


def temporary_folder() -> str:
    return os.environ.get("TMPDIR", "/var/tmp")  # On many boards /tmp is memory.


def temporary_file() -> IO[bytes]:
    """It has no name, so nothing can be left behind."""
    return tempfile.TemporaryFile(dir=temporary_folder())


def writable_cache_path(name: str) -> Path:
    """Where the entry can be made: for this run only, if the cache is read-only."""
    path = cache_folder() / name
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
        _remove_abandoned_drafts(path.parent)
    except OSError as error:
        path = _passing_cache(cache_folder(), error.strerror) / name
        path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _remove_abandoned_drafts(folder: Path) -> None:
    """A writer locks its draft before it writes, so one with contents and no lock was left by a killed process."""
    for draft in folder.glob(_DRAFTS):
        with contextlib.suppress(OSError), draft.open("rb") as file:
            if draft.stat().st_size:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                draft.unlink()


@contextlib.contextmanager
def locked_cache_folder(name: str) -> Iterator[Path]:
    """A folder in the cache, which no other process writes to meanwhile."""
    place = writable_cache_path(f"{name}/any").parent
    try:
        with place.with_name(f".{place.name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield place
    except OSError as error:
        raise ModelError(f"cannot write the model to {place}: {error.strerror}") from error


@functools.cache
def _passing_cache(refused: Path, reason: str) -> Path:
    _log.warning("cannot write to %s (%s), so nothing is kept for the next run; set EDGESTT_CACHE", refused, reason)
    folder = tempfile.mkdtemp(prefix="edgestt-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` only if the block succeeds."""
    path = Path(os.path.realpath(path))
    draft = path.with_name(f".{os.urandom(_DRAFT_DIGITS // 2).hex()}{path.suffix}")
    try:
        with draft.open("wb") as held:
            with contextlib.suppress(OSError):  # Some network file systems have no locks.
                fcntl.flock(held, fcntl.LOCK_EX)
            yield draft
            with draft.open("rb") as written:
                os.fsync(written.fileno())  # A board loses power without warning.
            with contextlib.suppress(FileNotFoundError, PermissionError):  # FAT, on a memory stick, has no modes.
                shutil.copymode(path, draft)
            draft.replace(path)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def write_whole(path: Path, data: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(data)


def sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(_BLOCK):
            digest.update(block)
    return digest.hexdigest()


def map_file(path: Path) -> mmap.mmap:
    """Map a model or scorer read-only, so that only the pages in use take memory."""
    try:
        if path.exists() and not path.is_file():
            raise ModelError("it is not a regular file")
        with path.open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except OSError as error:
        raise ModelError(error.strerror) from error
    except ValueError as error:
        raise ModelError("it is empty (0 bytes); download it again") from error
