"""Named arrays in an uncompressed .npz file, mapped so that only the pages in use take memory."""

import json
import math
import os
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

import numpy as np

from edgestt.errors import ModelError
from edgestt.system.files import map_file, replacing
from edgestt.system.sealed import contents_of, derived

_LOCAL_HEADER = struct.Struct("<26xHH")  # It ends with the lengths of the member's name and extra field.
_EXTRA_HEADER = struct.Struct("<HH")
_PADDING_FIELD = 0xD935  # As Android's zipalign has it.
_ALIGNMENT = 64  # NumPy's own header is a multiple of this.


def write_archive(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    """As `numpy.savez`, but each array begins at a cache line, so that kernels can read it where it lies."""
    import zipfile

    with replacing(path) as draft, draft.open("wb") as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            member = zipfile.ZipInfo(f"{name}.npy")
            spare = -(file.tell() + _LOCAL_HEADER.size + len(member.filename) + _EXTRA_HEADER.size) % _ALIGNMENT
            member.extra = _EXTRA_HEADER.pack(_PADDING_FIELD, spare) + bytes(spare)
            with archive.open(member, "w") as opened:
                np.save(opened, np.ascontiguousarray(array))


def map_archive(path: Path) -> dict[str, np.ndarray]:
    """Its checksums are tested when the file is first seen, and again whenever it changes."""
    index, data = json.loads(bytes(contents_of(_index_file(path)))), map_file(path)
    arrays = {name: np.ndarray(shape, dtype, data, start, order=order) for name, dtype, shape, order, start in index}
    # `numpy.savez` aligns nothing, and ARM cannot load floats from just anywhere.
    return {name: array if array.flags.aligned else array.copy(order="K") for name, array in arrays.items()}


def is_checked(path: Path) -> bool:
    """Whether it is there, and has passed that test."""
    try:
        return _index_file(path).exists()
    except (OSError, ModelError):
        return False


def _index_file(path: Path) -> Path:
    return derived([path], "index", lambda: [json.dumps(_checked_index(path)).encode()])


def _checked_index(path: Path) -> list[tuple[object, ...]]:
    import zipfile

    try:
        with zipfile.ZipFile(path) as archive, path.open("rb") as file:
            if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
                raise ModelError(f"{path.name} is compressed; save it with numpy.savez")
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(f"{damaged} fails its checksum")
            return [_entry(file, each.filename, each.header_offset, each.file_size) for each in archive.infolist()]
    except (zipfile.BadZipFile, struct.error, ValueError, EOFError, NotImplementedError) as error:
        raise ModelError(f"{path.name} is damaged ({error}); copy it again") from error


def _entry(file: BinaryIO, name: str, header_offset: int, size: int) -> tuple[object, ...]:
    file.seek(header_offset)
    start = file.seek(sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))), os.SEEK_CUR)
    np.lib.format.read_magic(file)
    shape, by_columns, dtype = np.lib.format.read_array_header_1_0(file)
    if dtype.hasobject or file.tell() + math.prod(shape) * dtype.itemsize != start + size or min(shape, default=0) < 0:
        raise ValueError(f"{name} does not hold the array that it announces")
    return name.removesuffix(".npy"), dtype.str, shape, "F" if by_columns else "C", file.tell()
