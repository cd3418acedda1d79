"""Count the multiply-adds and the bytes of weights that a second of speech takes on the `native` delegate."""

import numpy as np

from edgestt.audio.samples import read_samples
from edgestt.delegates.base import DelegateOptions
from edgestt.delegates.native import NativeDelegate, best_kernel
from edgestt.delegates.packing import PackedMatrix, packed_model
from edgestt.evaluate import EXAMPLE
from edgestt.features.base import Cost
from edgestt.pipeline.placement import Acoustics

_SECONDS = 10
_ROUNDS_TO_ZERO = 0.5 / 127  # Of a row's largest value.


def _cost(matrix: PackedMatrix, products: float, columns_read: float, passes: float) -> Cost:
    """The kernel multiplies by each half of a byte, so an int8 weight counts twice."""
    column_bytes = matrix.panels.nbytes / matrix.inputs
    beside = matrix.nbytes - matrix.panels.nbytes
    return Cost(2 * column_bytes * products, 0, column_bytes * columns_read + beside * passes)


def count_layers(acoustics: Acoustics, live: bool) -> Cost:
    """An input matrix is read once a chunk, where any step's input is not zero. A recurrent one is counted whole
    at every step. No cache is assumed to keep anything from one reading to the next."""
    model, steps = acoustics.model, acoustics.chunk_steps(live)
    stream = acoustics.front_end.stream(live, steps)
    chunks = [*stream.push(read_samples(EXAMPLE, model.front_end.sample_rate, _SECONDS)), *stream.finish()]
    total, seconds = Cost(), sum(map(len, chunks)) * model.front_end.step_seconds
    for packed in packed_model(model):
        layer = NativeDelegate([packed], DelegateOptions(most_steps=max(map(len, chunks))), best_kernel())
        state = layer.initial_state()
        for index, x in enumerate(chunks):
            used = np.abs(x) > _ROUNDS_TO_ZERO * np.abs(x).max(axis=1, keepdims=True)
            products = used.sum() + packed.two_passes * used.size
            total += _cost(packed.matrices[0], products / seconds, used.any(axis=0).sum() / seconds, 1 / seconds)
            for recurrent in packed.matrices[1:]:
                passes = len(x) / seconds
                total += _cost(recurrent, recurrent.inputs * passes, recurrent.inputs * passes, passes)
            output = layer.run(x, state)
            chunks[index], state = output.scores, output.state
    return total


def count(acoustics: Acoustics, live: bool) -> Cost:
    return acoustics.model.front_end.cost(live) + count_layers(acoustics, live)
