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
_EXTRA_HEADER = struct.Struct("<HH")
_PADDING_FIELD = 0xD935  # As Android's zipalign has it.
_ALIGNMENT = 64  # NumPy's own header is a multiple of this.


def write_archive(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    """As `numpy.savez`, but each array begins at a cache line, so that kernels can read it where it lies."""
    with replacing(path) as draft, draft.open("wb") as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            member = zipfile.ZipInfo(f"{name}.npy")
            spare = -(file.tell() + _LOCAL_HEADER.size + len(member.filename) + _EXTRA_HEADER.size) % _ALIGNMENT
            member.extra = _EXTRA_HEADER.pack(_PADDING_FIELD, spare) + bytes(spare)
            with archive.open(member, "w") as opened:
                np.save(opened, np.ascontiguousarray(array))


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


def is_checked(path: Path) -> bool:
    """Whether it is there, and has passed that test."""
    try:
        derived([path], "checked", lambda: _test(zipfile.ZipFile(path)))
    except (OSError, zipfile.BadZipFile, struct.error, ValueError, EOFError, NotImplementedError):
        return False
    return True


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
    # `numpy.savez` aligns nothing, and ARM cannot load floats from just anywhere.
    return np.require(flat, requirements="A").reshape(shape, order="F" if by_columns else "C")
