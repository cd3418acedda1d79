"""A decoder that is fine-tuned by low-rank adaptation (LoRA). Its own files stay Whisper's.

The changes are added to its weights once, and the sums are cached. So it runs as fast as it did without them.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edgestt.errors import ModelError, naming
from edgestt.families.model import Decoder
from edgestt.network.layers import Attention, CrossAttention, Dense, Layer, Matrix, Residual
from edgestt.network.network import Network
from edgestt.system.archive import map_archive
from edgestt.system.memory import release_pages
from edgestt.system.sealed import contents_of, derived

LORA = "lora"


class _Change(NamedTuple):
    """A matrix gains `up @ down`."""

    up: np.ndarray
    down: np.ndarray


def adapted_layers(decoder: Decoder) -> list[Dense]:
    """In the order in which a LoRA file numbers them. The output layer is also the embeddings, so it is left out."""
    return [*_dense_layers(decoder.network.layers[:-1]), *_dense_layers(decoder.context.layers)]


def with_lora(decoder: Decoder, path: Path) -> Decoder:
    changes = _read_changes(path, adapted_layers(decoder))
    network, context = (_merged_network(each, changes, path) for each in (decoder.network, decoder.context))
    return replace(decoder, network=network, context=context)


def _read_changes(path: Path, layers: list[Dense]) -> dict[Dense, _Change]:
    arrays = map_archive(path)
    if set(arrays) != {f"{number}.{factor}" for number in range(len(layers)) for factor in _Change._fields}:
        raise ModelError(f"{path.name} is not made for a decoder of {len(layers)} matrices")
    changes = {}
    for number, layer in enumerate(layers):
        change = _Change(up=arrays[f"{number}.up"], down=arrays[f"{number}.down"])
        rank = len(change.down)
        if (change.up.shape, change.down.shape) != ((layer.width, rank), (rank, layer.matrix.inputs)):
            raise ModelError(f"{path.name} does not fit the size of the decoder's matrix {number}")
        changes[layer] = change
    return changes


def _merged_network(network: Network, changes: dict[Dense, _Change], path: Path) -> Network:
    layers = [layer for layer in _dense_layers(network.layers) if layer in changes]

    def build() -> Iterator[bytes]:
        for layer in layers:
            up, down = (factor.astype(np.float32) for factor in changes[layer])
            with naming(path.name, ModelError), np.errstate(invalid="ignore"):
                matrix = Matrix.quantise(layer.matrix.floats() + up @ down)
            yield from (matrix.weights.tobytes(), matrix.scales.tobytes())
            release_pages(path, network.source)

    cached = derived([path, network.source, Path(__file__)], f"merged-{network.source.stem}", build)
    contents, start, merged = contents_of(cached), 0, {}
    for layer in layers:
        weights = np.frombuffer(contents, np.int8, count=layer.matrix.weights.size, offset=start)
        scales = np.frombuffer(contents, np.float32, count=layer.width, offset=start + weights.nbytes)
        merged[layer] = replace(layer, matrix=Matrix(weights.reshape(layer.width, -1), scales))
        start += weights.nbytes + scales.nbytes
    all_layers = _with_each_dense(network.layers, lambda layer: merged.get(layer, layer))
    return replace(network, layers=all_layers, other_sources=(cached,))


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
