"""Derived files that carry their own checksum, so that a damaged or outdated one is noticed and rebuilt.

The contents are followed by a 16-byte stamp that names what they were made from, and by the CRC-32 of both.
"""

import contextlib
import hashlib
import json
import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from edgestt.errors import ModelError
from edgestt.system.files import cache_folder, map_file, replacing, writable_cache_path

Contents = Iterable[bytes | memoryview]

_STAMP_BYTES = 16
_CRC_BYTES = 4
_LENGTH_BYTES = 4
_ALIGNMENT = 64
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


def _is_sound(path: Path, stamp: str) -> bool:
    """As `is_intact`. A large file is read only once: a note beside it then says which version of it passed."""
    note = path.with_name(f"{path.name}.passed")
    try:
        if path.stat().st_size <= _BLOCK:
            return is_intact(path, stamp)
        passed = _digest(f"{stamp} {_version_of(path)}")
    except OSError:
        return False
    with contextlib.suppress(OSError):
        if note.read_bytes() == passed:
            return True
    if not is_intact(path, stamp):
        return False
    with contextlib.suppress(OSError):
        note.write_bytes(passed)
    return True


def derived(sources: Sequence[Path], kind: str, build: Callable[[], Contents], settings: str = "") -> Path:
    """The cached result of `build`, made anew if a source or the settings have changed.

    The first source and `kind` name the file. The code that builds it belongs among the sources.
    """
    stamp = " ".join([kind, settings, *map(_version_of, sources)])
    name = f"derived/{_digest(os.path.realpath(sources[0])).hex()}.{kind}"
    if _is_sound(cache_folder() / name, stamp):
        return cache_folder() / name
    path = writable_cache_path(name)
    if not _is_sound(path, stamp):
        write_sealed(path, build(), stamp)
        _is_sound(path, stamp)
    return path


def derived_arrays(
    sources: Sequence[Path], kind: str, build: Callable[[], Iterable[np.ndarray]], settings: str = ""
) -> list[np.ndarray]:
    """The same for arrays, which are mapped. Each begins at a cache line; an index and its length follow them."""

    def contents() -> Iterator[bytes]:
        index, position = [], 0
        for array in build():
            index.append((array.dtype.descr if array.dtype.names else array.dtype.str, array.shape, position))
            yield (data := array.tobytes() + bytes(-array.nbytes % _ALIGNMENT))
            position += len(data)
        yield (text := json.dumps(index).encode()) + len(text).to_bytes(_LENGTH_BYTES, "little")

    data = contents_of(derived(sources, kind, contents, settings))
    index = data[-_LENGTH_BYTES - int.from_bytes(data[-_LENGTH_BYTES:], "little") : -_LENGTH_BYTES]
    return [
        np.ndarray(shape, dtype if isinstance(dtype, str) else list(map(tuple, dtype)), data, offset)
        for dtype, shape, offset in json.loads(bytes(index))
    ]


def contents_of(path: Path) -> memoryview:
    """A sealed file, mapped, without its seal."""
    return memoryview(map_file(path))[: -_STAMP_BYTES - _CRC_BYTES]
