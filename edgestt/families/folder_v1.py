"""Read version 1 of our model folder. Its encoder is a TFLite graph, from which the weights are taken back."""

import itertools
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from edgestt.errors import ModelError
from edgestt.features.logmel import PATCH_WIDTH
from edgestt.network.layers import Attention, Dense, Layer, Matrix, Norm, Positions, Regroup, Residual
from edgestt.network.network import Network
from edgestt.system.sealed import is_intact
from edgestt.tflite.graph import Graph
from edgestt.tflite.reader import read_graph
from edgestt.tflite.schema import Op

ENCODER = "encoder.tflite"
ENCODER_STAMP = "whisper-base encoder, version 1"
_POSITIONS = 1500
_MOST_WEIGHT_BYTES = 1 << 29


def upgrade(description: dict[str, Any], weights: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The description in the shape of version 2, and its arrays. Version 1 had only English models."""
    arrays = _arrays(weights)
    layers = [_layer(index, entry) for index, entry in enumerate(description["layers"])]
    acoustic = {"inputs": len(description["offsets"]) * len(arrays["mean"]), "layers": layers}
    return description | {"language": "en", "acoustic": acoustic}, arrays


def _layer(index: int, entry: dict[str, Any]) -> dict[str, Any]:
    def matrix(number: int) -> dict[str, str]:
        return {"kind": "matrix", "weights": f"{index}.weights{number}", "scales": f"{index}.scales{number}"}

    shared = {"kind": entry["kind"], "matrix": matrix(0), "bias": f"{index}.bias"}
    if entry["kind"] == "lstm":
        return shared | {"recurrent": matrix(1), "residual": bool(entry["residual"])}
    return shared | {"cap": entry["cap"]}


def _arrays(path: Path) -> dict[str, np.ndarray]:
    """They may be compressed, so they are read and not mapped."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > _MOST_WEIGHT_BYTES:
                raise ModelError(f"its weights pass the limit of {_MOST_WEIGHT_BYTES >> 20} MB")
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(f"{damaged} fails its checksum")
        with np.load(path) as arrays:
            return dict(arrays)
    except (zipfile.BadZipFile, zlib.error, MemoryError) as error:
        raise ValueError(f"{path.name}: {error}") from error


def read_encoder(folder: Path) -> Network:
    """The seal proves that we wrote the graph, so its weights stand in a known order."""
    path = folder / ENCODER
    if not is_intact(path, ENCODER_STAMP):
        raise ModelError(f"{ENCODER} is missing or damaged; copy it again")
    graph = read_graph(path)
    denses, norms = _denses(graph), _norms(graph)
    first, second = (replace(next(denses), gelu=True) for _ in range(2))
    layers: list[Layer] = [Regroup(first.matrix.inputs), first, Regroup(second.matrix.inputs), second]
    layers.append(Positions(_sinusoids(second.width)))
    for keys in (graph.tensors[index] for index in graph.inputs if graph.tensors[index].name.endswith(".k")):
        query, key, value, output, widening, narrowing = (next(denses) for _ in range(6))
        attention = Attention(query=query, key=key, value=value, output=output, heads=keys.shape[0])
        layers.append(Residual((next(norms), attention)))
        layers.append(Residual((next(norms), replace(widening, gelu=True), narrowing)))
    last_shift = _constant(graph, graph.operators[-1].inputs[1])
    layers.append(replace(next(norms), shift=last_shift))
    return Network(PATCH_WIDTH, tuple(layers), source=path)


def _constant(graph: Graph, tensor: int) -> np.ndarray:
    data = graph.tensors[tensor].data
    if data is None:
        raise ModelError(f"{ENCODER} is not an edgestt encoder")
    return data


def _denses(graph: Graph) -> Iterator[Dense]:
    """Each product, with its bias divided by the scales, is followed by a multiplication by those."""
    for product, scaling in itertools.pairwise(graph.operators):
        if product.code == Op.FULLY_CONNECTED:
            scales = _constant(graph, scaling.inputs[1])
            yield Dense(
                Matrix(_constant(graph, product.inputs[1]), scales), _constant(graph, product.inputs[2]) * scales
            )


def _norms(graph: Graph) -> Iterator[Norm]:
    """A norm's gain comes two operators after its root. Its shift is in the next layer's bias."""
    for index, operator in enumerate(graph.operators):
        if operator.code == Op.RSQRT:
            gain = _constant(graph, graph.operators[index + 2].inputs[1])
            yield Norm(gain, shift=np.zeros_like(gain))


def _sinusoids(width: int) -> np.ndarray:
    angles = np.arange(_POSITIONS)[:, None] * np.geomspace(1, 1e-4, width // 2)
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=1).astype(np.float32)
