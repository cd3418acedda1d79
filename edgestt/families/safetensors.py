"""Float tensors from a span of a safetensors file. The format's own library reads only whole files."""

import json
import math
from pathlib import Path

import numpy as np

_LENGTH_BYTES = 8
_FLOAT32 = np.dtype("<f4")


class Tensors:
    """The tensors in `path`, which holds the file's bytes from `first_byte` on. `index` is the file's header."""

    def __init__(self, index: bytes, path: Path, first_byte: int) -> None:
        self.path = path
        self._entries = json.loads(index[_LENGTH_BYTES:])
        self._origin = len(index) - first_byte

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def shape(self, name: str) -> list[int]:
        return list(self._entries[name]["shape"])

    def read(self, name: str, first_row: int = 0, most_rows: int | None = None) -> np.ndarray:
        all_rows, *row_shape = self.shape(name)
        row_size = math.prod(row_shape)
        rows = min(all_rows - first_row, most_rows or all_rows)
        start = self._origin + self._entries[name]["data_offsets"][0] + first_row * row_size * _FLOAT32.itemsize
        return np.fromfile(self.path, _FLOAT32, rows * row_size, offset=start).reshape(rows, *row_shape)
