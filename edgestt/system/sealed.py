"""Derived files that carry their own checksum, so that a damaged or outdated one is noticed and rebuilt.

The contents are followed by a 16-byte stamp that names what they were made from, and by the CRC-32 of both.
"""

import hashlib
import os
import zlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from edgestt.errors import ModelError
from edgestt.system.files import cache_folder, map_file, replacing, writable_cache_path

Contents = Iterable[bytes | memoryview]

_STAMP_BYTES = 16
_CRC_BYTES = 4
_BLOCK = 1 << 18


def _digest(text: str) -> bytes:
    return hashlib.sha256(os.fsencode(text)).digest()[:_STAMP_BYTES]


def write_sealed(path: Path, contents: Contents, stamp: str) -> None:
    crc = 0
    try:
        with replacing(path) as draft, draft.open("wb") as file:
            for part in contents:
                file.write(part)
                crc = zlib.crc32(part, crc)
            file.write(_digest(stamp) + zlib.crc32(_digest(stamp), crc).to_bytes(_CRC_BYTES, "little"))
    except OSError as error:
        raise ModelError(f"cannot write {path}: {error.strerror}") from error


def is_intact(path: Path, stamp: str) -> bool:
    try:
        with path.open("rb") as file:
            left, crc = path.stat().st_size - _STAMP_BYTES - _CRC_BYTES, 0
            while left > 0 and (block := file.read(min(left, _BLOCK))):
                left, crc = left - len(block), zlib.crc32(block, crc)
            return file.read() == _digest(stamp) + zlib.crc32(_digest(stamp), crc).to_bytes(_CRC_BYTES, "little")
    except OSError:
        return False


def _version_of(source: Path) -> str:
    status = source.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def derived(sources: Sequence[Path], kind: str, build: Callable[[], Contents], settings: str = "") -> Path:
    """The cached result of `build`, made anew if a source or the settings have changed.

    The first source and `kind` name the file. The code that builds it belongs among the sources.
    """
    stamp = " ".join([kind, settings, *map(_version_of, sources)])
    name = f"derived/{_digest(str(sources[0].resolve())).hex()}.{kind}"
    if is_intact(cache_folder() / name, stamp):
        return cache_folder() / name
    path = writable_cache_path(name)
    if not is_intact(path, stamp):
        write_sealed(path, build(), stamp)
    return path


def contents_of(path: Path) -> memoryview:
    """A sealed file, mapped, without its seal."""
    return memoryview(map_file(path))[: -_STAMP_BYTES - _CRC_BYTES]
