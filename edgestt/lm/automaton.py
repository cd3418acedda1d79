"""Deterministic automata over labels, in the layout that core/automaton.h describes."""

import ctypes
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

STATE = np.dtype([("final", "<f4"), ("first", "<u4"), ("count", "<u4"), ("epsilons", "<u8")])
ARC = np.dtype([("label", "<u4"), ("output", "<u4"), ("weight", "<f4"), ("next", "<u4")])


@dataclass
class State:
    """`arcs` maps a label to its weight and its next state. A state that is not final has an infinite weight."""

    final: float = math.inf
    arcs: dict[int, tuple[float, int]] = field(default_factory=dict)


class Automaton(ctypes.Structure):
    _fields_ = [
        ("states_address", ctypes.c_void_p),
        ("arcs_address", ctypes.c_void_p),
        ("state_count", ctypes.c_uint32),
        ("arc_count", ctypes.c_uint32),
        ("start", ctypes.c_uint32),
    ]

    def __init__(self, states: np.ndarray, arcs: np.ndarray, start: int) -> None:
        super().__init__(states.ctypes.data, arcs.ctypes.data, len(states), len(arcs), start)
        self.states = states
        self.arcs = arcs

    @classmethod
    def of(cls, states: Sequence[State], start: int = 0) -> "Automaton":
        table = np.zeros(len(states), STATE)
        table["final"] = [state.final for state in states]
        table["count"] = [len(state.arcs) for state in states]
        table["first"] = table["count"].cumsum() - table["count"]
        arcs = [(label + 1, label + 1, *arc) for state in states for label, arc in sorted(state.arcs.items())]
        return cls(table, np.array(arcs, ARC), start)
