"""Float tensors from safetensors files, or from a span of one. The format's own library reads only whole files."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgestt.errors import ModelError

_LENGTH_BYTES = 8
_LONGEST_INDEX = 1 << 24
_TYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


@dataclass(frozen=True)
class _Entry:
    """`start` is where the tensor's bytes lie in `path`."""

    path: Path
    start: int
    dtype: str
    shape: list[int]


def _entries(index: bytes, path: Path, first_byte: int) -> dict[str, _Entry]:
    origin = len(index) - first_byte
    return {
        name: _Entry(path, start=origin + fields["data_offsets"][0], dtype=fields["dtype"], shape=fields["shape"])
        for name, fields in json.loads(index[_LENGTH_BYTES:]).items()
        if name != "__metadata__"
    }


class Tensors:
    """Named tensors in one file or several. `path` is the first."""

    def __init__(self, entries: dict[str, _Entry], path: Path) -> None:
        self.path = path
        self._entries = entries

    @classmethod
    def of_span(cls, index: bytes, path: Path, first_byte: int) -> "Tensors":
        """`path` holds a file's bytes from `first_byte` on, and `index` is that file's header."""
        return cls(_entries(index, path, first_byte), path)

    @classmethod
    def of_files(cls, paths: list[Path]) -> "Tensors":
        entries: dict[str, _Entry] = {}
        for path in paths:
            with path.open("rb") as file:
                length = file.read(_LENGTH_BYTES)
                index = length + file.read(min(int.from_bytes(length, "little"), _LONGEST_INDEX))
            if index.startswith(b"version https://git-lfs"):
                raise ModelError(f"{path.name} is a Git LFS pointer, not the weights; run `git lfs pull`")
            entries |= _entries(index, path, first_byte=0)
        return cls(entries, paths[0])

    @property
    def count(self) -> int:
        """Of all its weights."""
        return sum(math.prod(entry.shape) for entry in self._entries.values())

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def shape(self, name: str) -> list[int]:
        return list(self._entries[name].shape)

    def read(self, name: str, first_row: int = 0, most_rows: int | None = None) -> np.ndarray:
        all_rows, *row_shape = self.shape(name)
        row_size = math.prod(row_shape)
        rows = min(all_rows - first_row, most_rows or all_rows)
        entry = self._entries[name]
        kind = entry.dtype
        if kind not in _TYPES:
            raise ModelError(f"its {name} is of the type {kind}; {', '.join(_TYPES)} are supported")
        dtype = np.dtype(_TYPES[kind])
        start = entry.start + first_row * row_size * dtype.itemsize
        if not 0 <= start <= start + rows * row_size * dtype.itemsize <= entry.path.stat().st_size:
            raise ModelError(f"{entry.path.name} is cut short or damaged; copy it again")
        values = np.fromfile(entry.path, dtype, rows * row_size, offset=start).reshape(rows, *row_shape)
        if kind == "BF16":  # The upper half of a float.
            return (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32, copy=False)
