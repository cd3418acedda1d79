"""A decoder that is fine-tuned by low-rank adaptation (LoRA). Its own files stay Whisper's.

The changes are added to its weights once, and the sums are cached. So it runs as fast as it did without them.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from edgestt.errors import ModelError
from edgestt.families.model import Decoder
from edgestt.network.layers import Attention, CrossAttention, Dense, Layer, Matrix, Residual
from edgestt.network.network import Network
from edgestt.system.archive import map_archive
from edgestt.system.memory import release_pages
from edgestt.system.sealed import contents_of, derived

LORA = "lora"
_ROWS_AT_ONCE = 512


def adapted_layers(decoder: Decoder) -> list[Dense]:
    """In the order in which a LoRA file numbers them. The output layer is also the embeddings, so it is left out."""
    return [*_dense_layers(decoder.network.layers[:-1]), *_dense_layers(decoder.context.layers)]


def with_lora(decoder: Decoder, path: Path) -> Decoder:
    layers, arrays = adapted_layers(decoder), map_archive(path)
    factors = [(arrays.get(f"{number}.up"), arrays.get(f"{number}.down")) for number in range(len(layers))]
    if len(arrays) != 2 * len(layers) or not all(_fits(layer, *own) for layer, own in zip(layers, factors)):
        raise ModelError(f"{path.name} does not fit its decoder")
    sources = [path, decoder.network.source, decoder.context.source]

    def build() -> Iterator[bytes]:
        for layer, (up, down) in zip(layers, factors, strict=True):
            matrix = merged(layer.matrix, up, down)
            yield from (matrix.weights.tobytes(), matrix.scales.tobytes())
            for source in sources:
                release_pages(source)

    cached = derived([*sources, Path(__file__)], "merged", build)
    release_pages(path)
    contents, start, changed = contents_of(cached), 0, {}
    for layer in layers:
        weights = np.frombuffer(contents, np.int8, count=layer.matrix.weights.size, offset=start)
        scales = np.frombuffer(contents, np.float32, count=layer.width, offset=start + weights.nbytes)
        changed[layer] = replace(layer, matrix=Matrix(weights.reshape(layer.width, -1), scales))
        start += weights.nbytes + scales.nbytes

    def with_changes(network: Network) -> Network:
        own = _with_each_dense(network.layers, lambda layer: changed.get(layer, layer))
        return replace(network, layers=own, other_sources=(cached,))

    return replace(decoder, network=with_changes(decoder.network), context=with_changes(decoder.context))


def merged(matrix: Matrix, up: np.ndarray, down: np.ndarray) -> Matrix:
    """The matrix plus `up @ down`."""
    return Matrix.quantise(matrix.floats() + up.astype(np.float32) @ down.astype(np.float32))


def _fits(layer: Dense, up: np.ndarray | None, down: np.ndarray | None) -> bool:
    if up is None or down is None or up.ndim != 2:
        return False
    rank = up.shape[1]
    return (up.shape, down.shape) == ((layer.width, rank), (rank, layer.matrix.inputs))


def _dense_layers(layers: Sequence[Layer]) -> list[Dense]:
    found: list[Dense] = []

    def note(layer: Dense) -> Dense:
        found.append(layer)
        return layer

    _with_each_dense(layers, note)
    return found


def _with_each_dense(layers: Sequence[Layer], change: Callable[[Dense], Dense]) -> tuple[Layer, ...]:
    changed: list[Layer] = []
    for layer in layers:
        match layer:
            case Dense():
                layer = change(layer)
            case Attention():
                query, key, value, output = map(change, (layer.query, layer.key, layer.value, layer.output))
                layer = replace(layer, query=query, key=key, value=value, output=output)
            case CrossAttention():
                layer = replace(layer, query=change(layer.query), output=change(layer.output))
            case Residual():
                layer = Residual(_with_each_dense(layer.layers, change))
        changed.append(layer)
    return tuple(changed)
