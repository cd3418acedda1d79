"""Compare a vector kernel's integer sums with plain C's and NumPy's."""

from ctypes import c_uint32, c_void_p

import numpy as np

from edgestt import core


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


def check_integer_sums(name):
    chance = np.random.default_rng(0)
    for trial in range(24):
        rows, depth = 4 * int(chance.integers(1, 9)), 64 * int(chance.integers(1, 20))
        inputs = chance.integers(-127, 128, (rows, depth), np.int8)
        weights = chance.integers(-128, 128, (64, depth), np.int8)
        if trial < 4:
            weights[:], inputs[:] = (-128, 127)[trial % 2], (-127, 127)[trial // 2]
        for each in ("plain", name):
            sums = np.empty((rows, 64), np.int32)
            kernel = core.function(f"sums_{each}", None, c_void_p, c_uint32, c_void_p, c_uint32, c_uint32, c_void_p)
            kernel(inputs.ctypes.data, rows, weights.ctypes.data, 64, depth, sums.ctypes.data)
            assert np.array_equal(sums, inputs.astype(np.int32) @ weights.T), (each, trial)
