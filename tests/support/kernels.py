"""Compare a vector kernel's integer sums with plain C's and NumPy's."""

from ctypes import c_uint32, c_void_p

import numpy as np

from edgestt import core
from edgestt.delegates.native.weights import with_headroom
from edgestt.network.layers import Matrix


def check_kernel(name, trials):
    chance = np.random.default_rng(0)
    for trial in range(trials):
        inputs, count = int(chance.integers(1, 3000)), 16 * int(chance.integers(0, 200))
        panel = chance.integers(-128, 128, (inputs, 32), np.int8)
        values = chance.integers(-127, 128, count + 16, np.int8)
        if trial < 8:  # The extremes, where 16 bits are nearest to overflowing.
            panel[:], values[:] = (-128, 127, -113, -1)[trial % 4], (-127, 127)[trial // 4]
        columns = chance.integers(0, inputs, count + 16, np.uint16)
        entries = panel[columns[:count]].astype(np.int64)
        expected = values[:count] @ np.hstack([entries & 15, entries >> 4])
        for each in ("plain", name):
            sums = np.empty(64, np.int32)
            kernel = core.function(f"kernel_{each}", None, c_void_p, c_void_p, c_void_p, c_uint32, c_void_p)
            kernel(panel.ctypes.data, columns.ctypes.data, values.ctypes.data, count, sums.ctypes.data)
            assert sums.tolist() == expected.tolist(), (each, trial)


def check_integer_sums(worker):
    name = worker.replace("avx512", "avx2")  # That worker has a kernel of its own only for weights with headroom.
    chance = np.random.default_rng(0)
    for trial in range(24):
        rows, depth = 4 * int(chance.integers(1, 9)), 64 * int(chance.integers(1, 21) if trial > 3 else 20)
        inputs = chance.integers(-127, 128, (rows, depth), np.int8)
        weights = chance.integers(-128, 128, (64, depth), np.int8)
        if trial < 4:
            weights[:], inputs[:] = (-128, 127)[trial % 2], (-127, 127)[trial // 2]
        for each in ("plain", name):
            assert np.array_equal(_sums(f"sums_{each}", inputs, weights), inputs.astype(np.int32) @ weights.T), trial
        for each in ("plain", name):
            sums = np.empty(64, np.int32)
            kernel = core.function(f"dense_kernel_{each}", None, c_void_p, c_void_p, c_uint32, c_void_p)
            kernel(weights.ctypes.data, inputs.ctypes.data, depth, sums.ctypes.data)
            assert np.array_equal(sums, weights @ inputs[0].astype(np.int32)), (each, trial)
        if name != "plain":
            for each in {name, worker}:
                _check_headroom(each, inputs, weights)
        if depth % 256 == 0:
            _check_four_bits(worker, inputs, weights.view(np.uint8) >> 4 ^ 8)
        if depth % 128 == 0:
            codes = weights.view(np.uint8) >> 6 if trial > 3 else np.full(weights.shape, 3, np.uint8)
            packed = (codes.reshape(64, -1, 4, 32) << np.array([[0], [2], [4], [6]])).sum(axis=2).astype(np.uint8)
            for each in ("plain", name):
                assert np.array_equal(_sums(f"rough_sums_{each}", inputs, packed), inputs.astype(np.int32) @ codes.T)


def _check_four_bits(worker, inputs, codes):
    halves = codes.reshape(64, -1, 2, 64)
    packed = halves[:, :, 0] | halves[:, :, 1] << 4
    for each in ("plain", worker):
        offset = 8 if each in ("neon", "sdot") else 0
        assert np.array_equal(
            _sums(f"four_bit_sums_{each}", inputs, packed), inputs @ (codes.T.astype(np.int32) - offset)
        )


def _check_headroom(name, inputs, weights):
    """Inputs with the signs of a row's weights come nearest to overflowing."""
    is_x86 = name in ("avx2", "avx512")
    matrix = Matrix(weights, np.ones(64, np.float32))
    scaled = with_headroom(matrix)
    laid_out = with_headroom(matrix, is_interleaved=name != "neon")
    assert (np.abs(scaled.weights * scaled.scales[:, None] - weights) <= 0.501 * scaled.scales[:, None]).all()
    for sign in (0, 1, -1):
        given = sign * 127 * np.sign(weights[: len(inputs)]) if sign else inputs
        given = (given.astype(np.int16) + 128).astype(np.uint8) if is_x86 else given
        found = _sums(f"headroom_sums_{name}", given, laid_out.weights)
        assert np.array_equal(found, given.astype(np.int32) @ scaled.weights.T)


def _sums(function, inputs, weights):
    sums = np.empty((len(inputs), 64), np.int32)
    kernel = core.function(function, None, c_void_p, c_uint32, c_void_p, c_uint32, c_uint32, c_void_p)
    kernel(inputs.ctypes.data, len(inputs), weights.ctypes.data, 64, inputs.shape[1], sums.ctypes.data)
    return sums
