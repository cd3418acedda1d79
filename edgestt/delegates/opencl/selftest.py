"""Check a device against the CPU, on two small networks that use every kernel."""

from pathlib import Path

import numpy as np

from edgestt.delegates.base import GpuLimits, Program
from edgestt.delegates.opencl.devices import Device
from edgestt.delegates.opencl.encoder import EncoderProgram
from edgestt.delegates.opencl.network import OpenclProgram
from edgestt.delegates.opencl.session import Session
from edgestt.delegates.packing import pack_layers
from edgestt.errors import DelegateError
from edgestt.network.layers import GATES, Attention, AveragePairs, Dense, Lstm, Matrix, Norm, Positions, Residual
from edgestt.network.network import Network
from edgestt.network.reference import run_reference
from edgestt.network.state import State

_INPUTS, _WIDTH, _OUTPUTS, _STEPS = 21, 70, 11, 6
_ENCODER_WIDTH = 32
_TOLERANCE = 0.01  # VC4CL rounds toward zero; a miscompiled kernel is wrong by far more.


def _matrix(chance: np.random.Generator, outputs: int, inputs: int, largest: int = 127) -> Matrix:
    weights = chance.integers(-largest, largest + 1, (outputs, inputs)).astype(np.int8)
    weights[::64, 1], weights[1::64, -1] = 100, -100
    return Matrix(weights, (chance.uniform(1, 3, outputs) / largest / inputs**0.5).astype(np.float32))


def _floats(chance: np.random.Generator, *shape: int) -> np.ndarray:
    return chance.normal(0, 0.3, shape).astype(np.float32)


def _recurrent_network(chance: np.random.Generator) -> Network:
    gates = GATES * _WIDTH
    layers = (
        Dense(_matrix(chance, _WIDTH, _INPUTS), _floats(chance, _WIDTH), cap=2.0),
        Lstm(
            _matrix(chance, gates, _WIDTH, 7), _matrix(chance, gates, _WIDTH, 7), _floats(chance, gates), residual=True
        ),
        Dense(_matrix(chance, _OUTPUTS, _WIDTH), _floats(chance, _OUTPUTS)),
    )
    return Network(_INPUTS, layers, source=Path(__file__))


def _encoder(chance: np.random.Generator) -> Network:
    def dense(gelu: bool = False) -> Dense:
        return Dense(_matrix(chance, _ENCODER_WIDTH, _ENCODER_WIDTH), _floats(chance, _ENCODER_WIDTH), gelu=gelu)

    norm = Norm(gain=1 + _floats(chance, _ENCODER_WIDTH), shift=_floats(chance, _ENCODER_WIDTH))
    attention = Attention(query=dense(), key=dense(), value=dense(), output=dense(), heads=2)
    positions = Positions(_floats(chance, _STEPS, _ENCODER_WIDTH))
    layers = (dense(gelu=True), positions, Residual((norm, attention)), AveragePairs())
    return Network(_ENCODER_WIDTH, layers, source=Path(__file__))


def _check(program: Program, network: Network, chance: np.random.Generator) -> None:
    inputs = chance.normal(size=(_STEPS, network.inputs)).astype(np.float32)
    state = State(network.initial_state().recurrent + 0.1)
    found, expected = program.run(inputs, state), run_reference(network, inputs, state)
    differences = (found.values - expected.values, found.state.recurrent - expected.state.recurrent)
    error = np.abs(np.concatenate(differences, axis=None)).max()
    if not error <= _TOLERANCE:
        raise DelegateError(f"it fails the self-test: its results are up to {error:.3g} from the CPU's")


def tested_session(device: Device, limits: GpuLimits) -> Session:
    session, chance = Session(device, limits), np.random.default_rng(0)
    recurrent, encoder = _recurrent_network(chance), _encoder(chance)
    _check(OpenclProgram(session, recurrent, pack_layers(recurrent), _STEPS), recurrent, chance)
    _check(EncoderProgram(session, encoder, _STEPS), encoder, chance)
    session.allocated = 0
    return session
