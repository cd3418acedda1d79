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
from edgestt.system.sealed import derived_arrays

LORA = "lora"


class _Change(NamedTuple):
    """A matrix gains `up @ down`."""

    up: np.ndarray
    down: np.ndarray


def adapted_layers(decoder: Decoder) -> list[Dense]:
    """In the order in which a LoRA file numbers them. The output layer is also the embeddings, so it is left out."""
    return [*_dense_layers(decoder.network.layers[:-1]), *_dense_layers(decoder.context.layers)]


def with_lora(decoder: Decoder, path: Path) -> Decoder:
    layers, sources = adapted_layers(decoder), (decoder.network.source, decoder.context.source)

    def build() -> Iterator[np.ndarray]:
        for layer, change in _read_changes(path, layers).items():
            up, down = (factor.astype(np.float32) for factor in change)
            with naming(path.name, ModelError), np.errstate(invalid="ignore"):
                matrix = Matrix.quantise(layer.matrix.floats() + up @ down)
            yield from (matrix.weights, matrix.scales)
            release_pages(path, *sources)

    arrays = iter(derived_arrays([path, *sources, Path(__file__)], "merged", build))
    merged = {layer: replace(layer, matrix=Matrix(next(arrays), next(arrays))) for layer in layers}

    def with_merged(network: Network) -> Network:
        all_layers = _with_each_dense(network.layers, lambda layer: merged.get(layer, layer))
        return replace(network, layers=all_layers, other_sources=(path,))

    return replace(decoder, network=with_merged(decoder.network), context=with_merged(decoder.context))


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
