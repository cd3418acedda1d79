"""Turn layers into a graph that takes any number of rows.

Its inputs are `x` and, where the layers need them, `positions`, `mask`, `log_weights`, and each attention's
`cache_weights` and `earlier` or `context` keys and values. Its outputs are `y`, and each attention's `new` keys
and values.
"""

from collections.abc import Sequence

from edgestt.network.layers import (
    NORM_EPSILON,
    Attention,
    AveragePairs,
    CrossAttention,
    Dense,
    Layer,
    Norm,
    Positions,
    Regroup,
    Residual,
)
from edgestt.tflite.graph import Graph
from edgestt.tflite.schema import Op, Option

_HEAD_GROUPS = (4, 3, 2, 1)  # XNNPACK splits a tensor into at most four.


def pair_names(kind: str, number: int) -> tuple[str, str]:
    """The names of one attention's keys and values."""
    return f"{kind}.{number}.keys", f"{kind}.{number}.values"


def layers_graph(layers: Sequence[Layer], inputs: int) -> Graph:
    compiler = _Compiler()
    first_rows = 2 if any(isinstance(layer, AveragePairs) for layer in layers) else 1  # The graph is loaded with these.
    x = compiler.graph.input("x", (-first_rows, inputs))
    compiler.graph.output("y", compiler.chain(layers, x))
    return compiler.graph


class _Compiler:
    def __init__(self) -> None:
        self.graph = Graph()
        self._shared_inputs: dict[str, int] = {}
        self._attentions = 0
        self._cross_attentions = 0

    def chain(self, layers: Sequence[Layer], x: int) -> int:
        graph = self.graph
        for layer in layers:
            match layer:
                case Dense():
                    x = self._dense(layer, x)
                case Norm():
                    x = self._norm(layer, x)
                case Attention():
                    x = self._attention(layer, x)
                case CrossAttention():
                    x = self._cross_attention(layer, x)
                case Positions():
                    x = graph.apply(Op.ADD, x, graph.input("positions", (-1, layer.table.shape[1])))
                case Regroup():
                    x = graph.reshape(x, (-1, layer.width))
                case AveragePairs():
                    one, other = graph.split(graph.reshape(x, (-1, 2 * graph.tensors[x].shape[1])), parts=2)
                    x = graph.apply(Op.MUL, graph.apply(Op.ADD, one, other), graph.floats(0.5))
                case Residual():
                    x = graph.apply(Op.ADD, x, self.chain(layer.layers, x))
        return x

    def _shared_input(self, name: str, shape: tuple[int, ...]) -> int:
        if name not in self._shared_inputs:
            self._shared_inputs[name] = self.graph.input(name, shape)
        return self._shared_inputs[name]

    def _dense(self, layer: Dense, x: int) -> int:
        graph = self.graph
        x = graph.linear(x, layer.matrix.weights, layer.matrix.scales, layer.bias)
        if layer.cap is not None:
            x = graph.apply(Op.MINIMUM, graph.apply(Op.RELU, x), graph.floats(layer.cap))
        if layer.gelu:
            x = graph.apply(Op.GELU, x, options={Option.APPROXIMATE: True})  # Both interpreters vectorise this form.
        return x

    def _mean(self, x: int) -> int:
        return self.graph.apply(Op.MEAN, x, self.graph.ints([1]), shape=(-1, 1), options={Option.KEEP_DIMENSIONS: True})

    def _norm(self, layer: Norm, x: int) -> int:
        graph = self.graph
        centred = graph.apply(Op.SUB, x, self._mean(x))
        variance = graph.apply(Op.ADD, self._mean(graph.apply(Op.SQUARE, centred)), graph.floats(NORM_EPSILON))
        unit = graph.apply(Op.MUL, centred, graph.apply(Op.RSQRT, variance))
        scaled = graph.apply(Op.MUL, unit, graph.floats(layer.gain))
        return graph.apply(Op.ADD, scaled, graph.floats(layer.shift)) if layer.shift.any() else scaled

    def _by_head(self, layer: Dense, x: int, heads: int) -> int:
        """A dense layer's output as [head, row, head width]."""
        split = self.graph.reshape(self._dense(layer, x), (-1, heads, layer.width // heads))
        return self.graph.transpose(split, (1, 0, 2))

    def _attention(self, layer: Attention, x: int) -> int:
        graph, number = self.graph, self._attentions
        self._attentions += 1
        names = zip(pair_names("earlier", number), pair_names("new", number), strict=True)
        visible = []
        for part, (earlier_name, new_name) in zip((layer.key, layer.value), names, strict=True):
            earlier = graph.input(earlier_name, (layer.heads, -1, part.width // layer.heads))
            new = self._by_head(part, x, layer.heads)
            graph.output(new_name, new)
            visible.append(graph.apply(Op.CONCATENATION, earlier, new, options={Option.AXIS: 1}))
        keys, values = visible
        if layer.causal:
            return self._attend(layer, x, keys, values, added=self._shared_input("mask", (-1, -1)), groups=1)
        groups = next(count for count in _HEAD_GROUPS if layer.heads % count == 0)
        return self._attend(layer, x, keys, values, added=graph.input(f"cache_weights.{number}", (-1,)), groups=groups)

    def _cross_attention(self, layer: CrossAttention, x: int) -> int:
        shape = (layer.heads, -1, layer.query.width // layer.heads)
        keys, values = (self.graph.input(name, shape) for name in pair_names("context", self._cross_attentions))
        self._cross_attentions += 1
        return self._attend(layer, x, keys, values, added=self._shared_input("log_weights", (-1,)), groups=1)

    def _attend(
        self, layer: Attention | CrossAttention, x: int, keys: int, values: int, added: int, groups: int
    ) -> int:
        """The heads go in `groups`, since an encoder's scores for all would take more memory than its weights."""
        graph, heads, width = self.graph, layer.heads, layer.query.width
        queries = self._by_head(layer.query, x, heads)
        if groups == 1:
            mixed = self._mix(queries, keys, values, added)
        else:
            split = (graph.split(each, groups, axis=0) for each in (queries, keys, values))
            parts = [
                self._mix(some, their_keys, their_values, added)
                for some, their_keys, their_values in zip(*split, strict=True)
            ]
            mixed = graph.apply(Op.CONCATENATION, *parts, shape=(heads, -1, width // heads), options={Option.AXIS: 0})
        return self._dense(layer.output, graph.reshape(graph.transpose(mixed, (1, 0, 2)), (-1, width)))

    def _mix(self, queries: int, keys: int, values: int, added: int) -> int:
        graph = self.graph
        heads, _, head_width = graph.tensors[queries].shape
        transposed: dict[int, bool | int | float] = {Option.TRANSPOSE_SECOND: True}
        scores = graph.apply(Op.BATCH_MATMUL, queries, keys, shape=(heads, -1, -1), options=transposed)
        scores = graph.apply(Op.ADD, scores, added)
        shares = graph.apply(Op.SOFTMAX, scores, options={Option.BETA: 1.0})
        return graph.apply(Op.BATCH_MATMUL, shares, values, shape=(heads, -1, head_width))
