"""Float tensors from safetensors files, or from a span of one. The format's own library reads only whole files."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgestt.errors import ModelError

WEIGHTS = "model.safetensors"
SHARD_INDEX = f"{WEIGHTS}.index.json"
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
    size: int


def _entries(index: bytes, path: Path, first_byte: int) -> dict[str, _Entry]:
    origin = len(index) - first_byte
    return {
        name: _Entry(
            path,
            origin + fields["data_offsets"][0],
            fields["dtype"],
            fields["shape"],
            len(range(*fields["data_offsets"])),
        )
        for name, fields in json.loads(index[_LENGTH_BYTES:]).items()
        if name != "__metadata__"
    }


class Tensors:
    """Named tensors in one file or several. `path` is the first. Spans of it may be `held` in memory instead."""

    def __init__(self, entries: dict[str, _Entry], path: Path, held: dict[range, bytes] | None = None) -> None:
        self._held = held or {}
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

    def spans(self, prefixes: tuple[str, ...]) -> list[range]:
        """Where the float tensors lie whose names begin so. Neighbours share a span."""
        wanted = (entry for name, entry in self._entries.items() if name.startswith(prefixes) and entry.dtype in _TYPES)
        spans: list[range] = []
        for entry in sorted(wanted, key=lambda each: each.start):
            start = spans.pop().start if spans and spans[-1].stop == entry.start else entry.start
            spans.append(range(start, entry.start + entry.size))
        return spans

    def holding(self, held: dict[range, bytes]) -> "Tensors":
        return Tensors(self._entries, self.path, held)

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
        values = self._values(entry.path, dtype, rows * row_size, start).reshape(rows, *row_shape)
        if kind == "BF16":  # The upper half of a float.
            return (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32, copy=False)

    def _values(self, path: Path, dtype: np.dtype, count: int, start: int) -> np.ndarray:
        for span, contents in self._held.items():
            if start in span:
                return np.frombuffer(contents, dtype, count, offset=start - span.start)
        if not 0 <= start <= start + count * dtype.itemsize <= path.stat().st_size:
            raise ModelError(f"{path.name} is cut short or damaged; copy it again")
        return np.fromfile(path, dtype, count, offset=start)


def weight_files(folder: Path) -> list[Path]:
    """As transformers saves them: one file, or shards."""
    if (folder / WEIGHTS).exists():
        return [folder / WEIGHTS]
    if not (folder / SHARD_INDEX).exists():
        raise ModelError(f"it has no {WEIGHTS}; download that into this folder")
    shards = {Path(name).name for name in json.loads((folder / SHARD_INDEX).read_bytes())["weight_map"].values()}
    if missing := sorted(name for name in shards if not (folder / name).exists()):
        raise ModelError(f"its shard {missing[0]} is missing; download it into this folder")
    return [folder / name for name in sorted(shards)]
