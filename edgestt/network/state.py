"""What a network carries from one call to the next. A state is never changed: a call returns a new one."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class Context:
    """What cross-attention reads: for each such layer, keys and values [head, row, head width].

    `log_weights` [row] is added to the scores, so that one row can stand for many. The rows of the `tail` follow.
    Many contexts share those, so they are not copied.
    """

    keys_values: tuple[tuple[np.ndarray, np.ndarray], ...]
    log_weights: np.ndarray
    tail: "Context | None" = None

    @property
    def rows(self) -> int:
        return len(self.log_weights) + (self.tail.rows if self.tail else 0)

    def between(self, start: int, stop: int) -> "Context":
        """Only some of its own rows, and its tail."""
        keys_values = tuple((keys[:, start:stop], values[:, start:stop]) for keys, values in self.keys_values)
        return Context(keys_values, self.log_weights[start:stop], self.tail)

    @cached_property
    def joined(self) -> "Context":
        """The same rows in one piece."""
        if not self.tail:
            return replace(self)  # Caching itself would make a cycle, and its arrays would be freed late.
        keys_values = tuple(
            (np.concatenate([keys, tail_keys], axis=1), np.concatenate([values, tail_values], axis=1))
            for (keys, values), (tail_keys, tail_values) in zip(self.keys_values, self.tail.keys_values, strict=True)
        )
        return Context(keys_values, np.concatenate([self.log_weights, self.tail.log_weights]))


@dataclass(frozen=True, eq=False)
class State:
    """One stream's place in a network, in a form that every delegate takes.

    `recurrent` holds, for each LSTM in turn, its cells and then its outputs. `kv_cache` holds, for each attention
    layer, the keys and values [2, head, row, head width] of earlier rows; if it is None, none are kept. `position`
    counts the rows so far. `cache_log_weight` is added to the scores of cached rows, so that one can stand for many.
    Unless `cache_grows`, a call reads the cache and adds nothing to it.
    """

    recurrent: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))
    kv_cache: tuple[np.ndarray, ...] | None = None
    position: int = 0
    context: Context | None = None
    cache_log_weight: float = 0.0
    cache_grows: bool = True

    @property
    def cached_rows(self) -> int:
        return int(self.kv_cache[0].shape[2]) if self.kv_cache else 0

    @property
    def keeps_new_rows(self) -> bool:
        return self.kv_cache is not None and self.cache_grows

    def advanced(self, rows: int, keys_values: list[np.ndarray]) -> "State":
        """The state after so many more rows, which had these keys and values."""
        if self.kv_cache is None or not self.cache_grows:
            return replace(self, position=self.position + rows)
        pairs = zip(self.kv_cache, keys_values, strict=True)
        kv_cache = tuple(np.concatenate(pair, axis=2) for pair in pairs)
        return replace(self, kv_cache=kv_cache, position=self.position + rows)

    def keeping(self, start: int, stop: int) -> "State":
        """A state whose cache holds only some of the rows."""
        kept = []
        for cache in self.kv_cache or ():
            stride = 2 if cache.shape[2] < self.cached_rows else 1  # A layer after AveragePairs has half the rows.
            kept.append(cache[:, :, start // stride : stop // stride])
        return replace(self, kv_cache=tuple(kept))

    def suits(self, program: object) -> bool:
        return True

    def on_host(self) -> "State":
        """A GPU's delegate gives states that leave their keys and values on the device, until this is called."""
        return self


@dataclass(frozen=True)
class Output:
    """The rows that a network gave, and its new state. A device with its own clock gives the two times."""

    values: np.ndarray
    state: State
    kernel_seconds: float | None = None
    transfer_seconds: float = 0.0
