"""Count the multiply-adds and the bytes of weights that a second of speech takes."""

from dataclasses import dataclass, replace

import numpy as np

from edgestt.audio.samples import read_samples
from edgestt.delegates.base import DelegateOptions
from edgestt.delegates.native.processor import best_kernel
from edgestt.delegates.native.recurrent import NativeProgram
from edgestt.delegates.native.shortlist import WEIGHTS_PER_BYTE, rough_depth, shortlisted_layer
from edgestt.delegates.packing import PackedLayer, cached_layers
from edgestt.evaluate import EXAMPLE
from edgestt.features import mfcc
from edgestt.features.logmel import BLOCK_SAMPLES, SAMPLE_RATE
from edgestt.network.layers import Attention, AveragePairs, Convolution, CrossAttention, Regroup, flattened, matrices
from edgestt.network.network import Network
from edgestt.pipeline.engines import CtcEngine
from edgestt.pipeline.frontend import MfccFrontend

BLOCKS_PER_SECOND = SAMPLE_RATE / BLOCK_SAMPLES
_SECONDS = 10
_ROUNDS_TO_ZERO = 0.5 / 127  # Of a row's largest value.


@dataclass(frozen=True)
class Cost:
    """Counted work. The dense kernel's multiply-adds are the `integer` ones. The `sparse` one skips inputs of zero."""

    integer_multiply_adds: float = 0.0
    sparse_multiply_adds: float = 0.0
    float_multiply_adds: float = 0.0
    weight_bytes: float = 0.0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            integer_multiply_adds=self.integer_multiply_adds + other.integer_multiply_adds,
            sparse_multiply_adds=self.sparse_multiply_adds + other.sparse_multiply_adds,
            float_multiply_adds=self.float_multiply_adds + other.float_multiply_adds,
            weight_bytes=self.weight_bytes + other.weight_bytes,
        )

    def __mul__(self, times: float) -> "Cost":
        return Cost(
            integer_multiply_adds=self.integer_multiply_adds * times,
            sparse_multiply_adds=self.sparse_multiply_adds * times,
            float_multiply_adds=self.float_multiply_adds * times,
            weight_bytes=self.weight_bytes * times,
        )


def call_cost(network: Network, rows: float, cached: float = 0, context: float = 0) -> Cost:
    """One call of a network without an LSTM. The keys and values of a context are read like weights."""
    total, width = Cost(), network.inputs
    for layer in flattened(network.layers):
        if isinstance(layer, Regroup):
            rows, width = rows * width / layer.width, layer.width
        if isinstance(layer, AveragePairs):
            rows, cached = rows / 2, cached / 2
        if isinstance(layer, Convolution):
            rows, width = rows / layer.stride**2, layer.width
            total += Cost(float_multiply_adds=rows * layer.weights.size)
        for matrix in matrices(layer):
            total += Cost(integer_multiply_adds=rows * matrix.outputs * matrix.inputs, weight_bytes=matrix.weights.size)
            width = matrix.outputs
        if isinstance(layer, Attention):
            total += Cost(float_multiply_adds=(3 if layer.relative else 2) * width * rows * (rows + cached))
        if isinstance(layer, CrossAttention):
            total += Cost(float_multiply_adds=2 * width * rows * context, weight_bytes=2 * 4 * width * context)
    if last := shortlisted_layer(network):
        # The rough product takes the exact one's place. It is counted at the dense kernel's price.
        weights, refined = last.matrix.weights.size, rows * network.shortlist * last.matrix.inputs
        rough = last.width * rough_depth(last, network.subspace)
        total += Cost(
            integer_multiply_adds=refined + rows * (rough - weights),
            weight_bytes=refined + rough / WEIGHTS_PER_BYTE - weights,
        )
    return total


def count_features(engine: CtcEngine, live: bool) -> Cost:
    """For a second of audio."""
    frontend = engine.frontend
    if isinstance(frontend, MfccFrontend):
        spec = frontend.spec
        transform = 2 * spec.window * spec.window.bit_length()
        return Cost(float_multiply_adds=(transform + mfcc.BANDS * spec.coefficients) / spec.step_seconds)
    shape = frontend.spec.windows(live)
    costs = [call_cost(frontend.encoder.network, frames, cached) for frames, cached in shape.cycle()]
    return sum(costs, Cost()) * (BLOCKS_PER_SECOND / (len(costs) * shape.chunk))


def _product_cost(packed: PackedLayer, index: int, rows: int, products: float, columns_read: float) -> Cost:
    """The sparse kernel multiplies by each half of a byte, so there an int8 weight counts twice."""
    matrix = packed.matrices[index]
    if packed.is_dense(index):
        return Cost(integer_multiply_adds=rows * matrix.panels.nbytes, weight_bytes=matrix.nbytes)
    column_bytes = matrix.panels.nbytes / matrix.inputs
    beside = matrix.nbytes - matrix.panels.nbytes
    return Cost(sparse_multiply_adds=2 * column_bytes * products, weight_bytes=column_bytes * columns_read + beside)


def count_acoustic(engine: CtcEngine, live: bool) -> Cost:
    """For a second of real speech on `native`.

    An input matrix is read once a chunk, where any step's input is not zero. A recurrent one is counted whole at
    every step. No cache is assumed to keep anything from one call to the next.
    """
    features, network = engine.frontend.spec, engine.model.acoustic
    if not isinstance(network, Network):
        return Cost()
    stream = engine.frontend.stream(live)
    chunks = [*stream.push(read_samples(EXAMPLE, features.sample_rate, _SECONDS)), *stream.finish()]
    options = DelegateOptions(most_steps=max(map(len, chunks)))
    total = Cost()
    for packed in cached_layers(network):
        alone = replace(network, inputs=packed.layer.matrix.inputs, layers=(packed.layer,))
        program, state = NativeProgram(alone, [packed], options, best_kernel()), alone.initial_state()
        for index, x in enumerate(chunks):
            used = np.abs(x) > _ROUNDS_TO_ZERO * np.abs(x).max(axis=1, keepdims=True)
            products = used.sum() + (used.size if packed.two_passes else 0)
            total += _product_cost(packed, 0, len(x), products, columns_read=used.any(axis=0).sum())
            for recurrent in packed.matrices[1:]:
                total += _product_cost(packed, 1, 1, recurrent.inputs, columns_read=recurrent.inputs) * len(x)
            output = program.run(x, state)
            chunks[index], state = output.values, output.state
    return total * (1 / (sum(map(len, chunks)) * features.step_seconds))
