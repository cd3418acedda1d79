"""A network: layers that any delegate may compile, or a stock graph that only an interpreter can run."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from edgestt.network.checks import check_layers
from edgestt.network.layers import Attention, AveragePairs, Dense, Layer, Lstm, Positions, flattened, matrices
from edgestt.network.state import State

Kind = TypeVar("Kind")


@dataclass(frozen=True, eq=False)
class Subspace:
    """Where a layer's inputs mostly lie: each row is near `mean + up @ down @ (row - mean)`."""

    mean: np.ndarray
    down: np.ndarray
    up: np.ndarray


@dataclass(frozen=True, eq=False)
class Network:
    """Layers that read rows of `inputs` floats, checked to fit together. `source` is the file with their weights.

    Some of the weights may lie in `other_sources`.
    With a `shortlist`, only about so many of each row's highest outputs matter, and a delegate may estimate the rest.
    The `subspace` of its last layer's inputs makes that cheaper.
    """

    inputs: int
    layers: tuple[Layer, ...]
    source: Path
    shortlist: int = 0
    other_sources: tuple[Path, ...] = ()
    subspace: Subspace | None = None

    def __post_init__(self) -> None:
        check_layers(self.layers, self.inputs)

    @cached_property
    def _by_kind(self) -> dict[type, list[Any]]:
        return {}

    @cached_property
    def outputs(self) -> int:
        return check_layers(self.layers, self.inputs)

    @cached_property
    def positions(self) -> list[Positions]:
        return self.each(Positions)

    @cached_property
    def most_rows(self) -> float:
        """In one call, as far as its relative positions reach."""
        return min((each.relative.most_rows for each in self.each(Attention) if each.relative), default=math.inf)

    @cached_property
    def stride(self) -> int:
        """The input rows to each output row."""
        return 2 if self.each(AveragePairs) else 1

    @property
    def sources(self) -> tuple[Path, ...]:
        return (*self.other_sources, self.source)

    @property
    def weight_count(self) -> int:
        return sum(matrix.outputs * matrix.inputs for layer in self.layers for matrix in matrices(layer))

    @property
    def widest(self) -> int:
        return max((layer.width for layer in flattened(self.layers) if isinstance(layer, Dense | Lstm)), default=0)

    def each(self, kind: type[Kind]) -> list[Kind]:
        """Its layers of one kind, in the order in which they run."""
        if kind not in self._by_kind:
            self._by_kind[kind] = [layer for layer in flattened(self.layers) if isinstance(layer, kind)]
        return list(self._by_kind[kind])

    def initial_state(self, use_cache: bool = False) -> State:
        """With `use_cache`, attention also sees the rows of earlier calls."""
        recurrent = np.zeros(sum(2 * layer.width for layer in self.each(Lstm)), np.float32)
        if not use_cache:
            return State(recurrent)
        shapes = [(2, layer.heads, 0, layer.key.width // layer.heads) for layer in self.each(Attention)]
        return State(recurrent, kv_cache=tuple(np.empty(shape, np.float32) for shape in shapes))

    def lstm_states(self, recurrent: np.ndarray) -> list[np.ndarray]:
        """Each LSTM's part of a state, as a view [2, width]."""
        ends = np.cumsum([2 * layer.width for layer in self.each(Lstm)], dtype=int)
        return [part.reshape(2, -1) for part in np.split(recurrent, ends)[:-1]]


@dataclass(frozen=True, eq=False)
class StockGraph:
    """A TFLite file whose layers we cannot rebuild. It takes `steps` rows at a time, and gives probabilities.

    `state_widths` names its state inputs. `result_names` are its probabilities, then its new states.
    """

    inputs: int
    outputs: int
    source: Path
    steps: int
    input_name: str
    state_widths: dict[str, int]
    result_names: tuple[str, ...]

    widest = 0

    def initial_state(self) -> State:
        return State(np.zeros(sum(self.state_widths.values()), np.float32))
