"""Turn the float weights of Whisper's encoder into an int8 TFLite graph."""

from collections.abc import Callable

import numpy as np

from edgestt.features.logmel import BANDS, PATCH_WIDTH
from edgestt.network.layers import Matrix
from edgestt.pipeline.encoder import HEAD_WIDTH, HEADS, LAYERS, WIDTH
from edgestt.tflite.graph import Graph, Op

_NORM_EPSILON = 1e-5


class _Builder:
    def __init__(self, read: Callable[[str], np.ndarray]) -> None:
        self.graph = Graph()
        self._read = read

    def linear(self, x: int, name: str, shift: np.ndarray | None = None, gain: float = 1.0) -> int:
        """`gain * layer(x + shift)`: the shift is a layer norm's, moved into the bias."""
        weights = self._read(f"{name}.weight")
        if weights.ndim == 3:  # A convolution's [out, in, tap], to be read tap by tap.
            weights = weights.transpose(0, 2, 1).reshape(len(weights), -1)
        bias = np.zeros(len(weights)) if name.endswith("k_proj") else self._read(f"{name}.bias")
        if shift is not None:
            bias = bias + (weights * shift).sum(axis=1, dtype=np.float64)
        matrix = Matrix.quantise(weights * gain)
        return self.graph.linear(x, matrix.weights, matrix.scales, bias * gain)

    def gelu(self, x: int) -> int:
        return self.graph.apply(Op.GELU, x, options={0: True})  # The tanh form: both interpreters vectorise it.

    def mean(self, x: int) -> int:
        return self.graph.apply(Op.MEAN, x, self.graph.ints([1]), shape=(-1, 1), options={0: True})

    def norm(self, x: int, name: str) -> tuple[int, np.ndarray]:
        """A layer norm without its shift, and that shift."""
        graph = self.graph
        centred = graph.apply(Op.SUB, x, self.mean(x))
        variance = graph.apply(Op.ADD, self.mean(graph.apply(Op.SQUARE, centred)), graph.floats(_NORM_EPSILON))
        unit = graph.apply(Op.MUL, centred, graph.apply(Op.RSQRT, variance))
        return graph.apply(Op.MUL, unit, graph.floats(self._read(f"{name}.weight"))), self._read(f"{name}.bias")

    def remembering(self, new: int, name: str) -> int:
        """Put earlier frames' keys or values before the new ones, and hand them all back."""
        graph = self.graph
        earlier = graph.input(name, (HEADS, -1, HEAD_WIDTH))
        graph.outputs.append(graph.apply(Op.CONCATENATION, earlier, new, options={0: 1}))
        return graph.outputs[-1]

    def attention(self, x: int, layer: str) -> int:
        graph = self.graph
        normal, shift = self.norm(x, f"{layer}.self_attn_layer_norm")

        def heads(part: str, gain: float = 1.0) -> int:
            projected = self.linear(normal, f"{layer}.self_attn.{part}_proj", shift, gain)
            return graph.transpose(graph.reshape(projected, (-1, HEADS, HEAD_WIDTH)), (1, 0, 2))

        queries = heads("q", HEAD_WIDTH**-0.5)
        keys, values = (self.remembering(heads(part), f"{layer}.{part}") for part in "kv")
        scores = graph.apply(Op.BATCH_MATMUL, queries, keys, shape=(HEADS, -1, -1), options={1: True})
        shares = graph.apply(Op.SOFTMAX, scores, options={0: 1.0})
        mixed = graph.apply(Op.BATCH_MATMUL, shares, values, shape=(HEADS, -1, HEAD_WIDTH))
        joined = graph.reshape(graph.transpose(mixed, (1, 0, 2)), (-1, WIDTH))
        return self.linear(joined, f"{layer}.self_attn.out_proj")

    def feed_forward(self, x: int, layer: str) -> int:
        normal, shift = self.norm(x, f"{layer}.final_layer_norm")
        return self.linear(self.gelu(self.linear(normal, f"{layer}.fc1", shift)), f"{layer}.fc2")


def encoder_graph(read: Callable[[str], np.ndarray]) -> Graph:
    """`read` gives one tensor by its name under `model.encoder.`, so only one is in float at a time."""
    builder = _Builder(read)
    graph = builder.graph
    x = graph.input("patches", (-1, PATCH_WIDTH))
    x = builder.gelu(builder.linear(graph.reshape(x, (-1, 3 * BANDS)), "conv1"))
    x = builder.gelu(builder.linear(graph.reshape(x, (-1, 3 * WIDTH)), "conv2"))
    x = graph.apply(Op.ADD, x, graph.input("positions", (-1, WIDTH)))
    for index in range(LAYERS):
        x = graph.apply(Op.ADD, x, builder.attention(x, f"layers.{index}"))
        x = graph.apply(Op.ADD, x, builder.feed_forward(x, f"layers.{index}"))
    normal, shift = builder.norm(x, "layer_norm")
    graph.outputs.insert(0, graph.apply(Op.ADD, normal, graph.floats(shift)))
    return graph
