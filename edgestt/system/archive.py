"""Named arrays in an uncompressed .npz file, mapped so that only the pages in use take memory."""

import mmap
import struct
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from edgestt.errors import ModelError
from edgestt.system.files import map_file, replacing
from edgestt.system.sealed import derived

_LOCAL_HEADER = struct.Struct("<26xHH")  # It ends with the lengths of the member's name and extra field.


def write_archive(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    with replacing(path) as draft:
        np.savez(draft, **{name: np.ascontiguousarray(array) for name, array in arrays.items()})  # type: ignore[arg-type]


def map_archive(path: Path) -> dict[str, np.ndarray]:
    """Its checksums are tested when the file is first seen, and again whenever it changes."""
    try:
        with zipfile.ZipFile(path) as archive:
            if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
                raise ModelError(f"{path.name} is compressed; save it with numpy.savez")
            derived([path], "checked", lambda: _test(archive))
            data = map_file(path)
            return {each.filename.removesuffix(".npy"): _member(archive, each, data) for each in archive.infolist()}
    except (zipfile.BadZipFile, struct.error, ValueError, EOFError, NotImplementedError) as error:
        raise ModelError(f"{path.name} is damaged ({error}); copy it again") from error


def _test(archive: zipfile.ZipFile) -> list[bytes]:
    if damaged := archive.testzip():
        raise zipfile.BadZipFile(f"{damaged} fails its checksum")
    return []


def _member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, data: mmap.mmap) -> np.ndarray:
    with archive.open(member) as file:
        np.lib.format.read_magic(file)
        shape, by_columns, dtype = np.lib.format.read_array_header_1_0(file)
        header_bytes = file.tell()
    name_bytes, extra_bytes = _LOCAL_HEADER.unpack_from(data, member.header_offset)
    start = member.header_offset + _LOCAL_HEADER.size + name_bytes + extra_bytes + header_bytes
    flat = np.frombuffer(data, dtype, count=(member.file_size - header_bytes) // dtype.itemsize, offset=start)
    # A zip file aligns nothing, and ARM cannot load floats from just anywhere.
    return np.require(flat, requirements="A").reshape(shape, order="F" if by_columns else "C")
