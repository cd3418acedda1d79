"""Float tensors from a span of a safetensors file. The format's own library reads only whole files."""

import json
import math
from pathlib import Path

import numpy as np

from edgestt.errors import ModelError

_LENGTH_BYTES = 8
_LONGEST_INDEX = 1 << 24
_TYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


class Tensors:
    """The tensors in `path`, which holds the file's bytes from `first_byte` on. `index` is the file's header."""

    def __init__(self, index: bytes, path: Path, first_byte: int) -> None:
        self.path = path
        self._entries = json.loads(index[_LENGTH_BYTES:])
        self._origin = len(index) - first_byte

    @classmethod
    def of_file(cls, path: Path) -> "Tensors":
        with path.open("rb") as file:
            length = file.read(_LENGTH_BYTES)
            return cls(length + file.read(min(int.from_bytes(length, "little"), _LONGEST_INDEX)), path, first_byte=0)

    @property
    def count(self) -> int:
        """Of all its weights."""
        return sum(math.prod(entry["shape"]) for entry in self._entries.values() if "data_offsets" in entry)

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def shape(self, name: str) -> list[int]:
        return list(self._entries[name]["shape"])

    def read(self, name: str, first_row: int = 0, most_rows: int | None = None) -> np.ndarray:
        all_rows, *row_shape = self.shape(name)
        row_size = math.prod(row_shape)
        rows = min(all_rows - first_row, most_rows or all_rows)
        kind = self._entries[name]["dtype"]
        if kind not in _TYPES:
            raise ModelError(f"its {name} is of the type {kind}; {', '.join(_TYPES)} are supported")
        dtype = np.dtype(_TYPES[kind])
        start = self._origin + self._entries[name]["data_offsets"][0] + first_row * row_size * dtype.itemsize
        if not 0 <= start <= start + rows * row_size * dtype.itemsize <= self.path.stat().st_size:
            raise ModelError(f"{self.path.name} is cut short or damaged; copy it again")
        values = np.fromfile(self.path, dtype, rows * row_size, offset=start).reshape(rows, *row_shape)
        if kind == "BF16":  # The upper half of a float.
            return (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32, copy=False)
