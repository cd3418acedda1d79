"""Check a device against the CPU, on a small network that uses every kernel."""

from pathlib import Path

import numpy as np

from edgestt.delegates.base import GpuLimits
from edgestt.delegates.opencl.devices import Device
from edgestt.delegates.opencl.network import OpenclProgram
from edgestt.delegates.opencl.session import Session
from edgestt.delegates.packing import pack_layers
from edgestt.errors import DelegateError
from edgestt.network.layers import GATES, Dense, Lstm, Matrix
from edgestt.network.network import Network
from edgestt.network.reference import run_reference
from edgestt.network.state import State

_INPUTS, _WIDTH, _OUTPUTS, _STEPS = 21, 70, 11, 5
_TOLERANCE = 0.01  # VC4CL rounds toward zero; a miscompiled kernel is wrong by far more.


def _network(chance: np.random.Generator) -> Network:
    def matrix(outputs: int, inputs: int, largest: int) -> Matrix:
        weights = chance.integers(-largest, largest + 1, (outputs, inputs)).astype(np.int8)
        weights[::64, 1], weights[1::64, -1] = 100, -100
        return Matrix(weights, (chance.uniform(1, 3, outputs) / largest / inputs**0.5).astype(np.float32))

    def bias(outputs: int) -> np.ndarray:
        return chance.normal(0, 0.3, outputs).astype(np.float32)

    gates = GATES * _WIDTH
    layers = (
        Dense(matrix(_WIDTH, _INPUTS, 127), bias(_WIDTH), cap=2.0),
        Lstm(matrix(gates, _WIDTH, 7), matrix(gates, _WIDTH, 7), bias(gates), residual=True),
        Dense(matrix(_OUTPUTS, _WIDTH, 127), bias(_OUTPUTS), cap=None),
    )
    return Network(_INPUTS, layers, source=Path(__file__))


def tested_session(device: Device, limits: GpuLimits) -> Session:
    session, chance = Session(device, limits), np.random.default_rng(0)
    network = _network(chance)
    program = OpenclProgram(session, network, pack_layers(network), _STEPS)
    inputs = chance.normal(size=(_STEPS, _INPUTS)).astype(np.float32)
    state = State(network.initial_state().recurrent + 0.1)
    found, expected = program.run(inputs, state), run_reference(network, inputs, state)
    differences = (found.values - expected.values, found.state.recurrent - expected.state.recurrent)
    error = np.abs(np.concatenate(differences, axis=None)).max()
    if not error <= _TOLERANCE:
        raise DelegateError(f"it fails the self-test: its results are up to {error:.3g} from the CPU's")
    session.allocated = 0
    return session
