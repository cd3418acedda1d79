"""A network as JSON beside its arrays. docs/formats.md has the format."""

import dataclasses
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from edgestt.errors import ModelError
from edgestt.network import layers
from edgestt.network.network import Network
from edgestt.system.sealed import Contents, derived

_KINDS = {
    "matrix": layers.Matrix,
    "four-bit-matrix": layers.FourBitMatrix,
    "convolution": layers.Convolution,
    "glu": layers.Glu,
    "relative-positions": layers.RelativePositions,
    "dense": layers.Dense,
    "lstm": layers.Lstm,
    "norm": layers.Norm,
    "attention": layers.Attention,
    "context-attention": layers.CrossAttention,
    "positions": layers.Positions,
    "regroup": layers.Regroup,
    "average-pairs": layers.AveragePairs,
    "residual": layers.Residual,
}
_NAMES = {kind: name for name, kind in _KINDS.items()}


def describe(network: Network) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Its description, and the arrays that it refers to by name. A field that has its default is left out."""
    arrays: dict[str, np.ndarray] = {}

    def plain(value: Any, name: str) -> Any:
        if isinstance(value, np.ndarray):
            arrays[name] = value
            return name
        if isinstance(value, tuple):
            return [plain(item, f"{name}.{index}") for index, item in enumerate(value)]
        if type(value) not in _NAMES:
            return value
        entry = {"kind": _NAMES[type(value)]}
        for field in dataclasses.fields(value):
            if (part := getattr(value, field.name)) is not field.default:
                entry[field.name] = plain(part, f"{name}.{field.name}")
        return entry

    return {"inputs": network.inputs, "layers": plain(network.layers, "layer")}, arrays


def from_description(description: Mapping[str, Any], arrays: Mapping[str, np.ndarray], source: Path) -> Network:
    def built(entry: Any) -> Any:
        if isinstance(entry, str):
            return arrays[entry]
        if isinstance(entry, list):
            return tuple(map(built, entry))
        if not isinstance(entry, dict):
            return entry
        if entry["kind"] not in _KINDS:
            raise ModelError(f"it has a layer of the unknown kind {entry['kind']!r}; upgrade edgestt")
        return _KINDS[entry["kind"]](**{name: built(part) for name, part in entry.items() if name != "kind"})

    return Network(inputs=description["inputs"], layers=built(description["layers"]), source=source)


def compiled(network: Network, kind: str, build: Callable[[], Contents], compiler: list[Path]) -> Path:
    """A delegate's cached form of a network. It is made again if the weights, the layers or the compiler change."""
    description, _ = describe(network)
    return derived([*network.sources, *compiler], kind, build, settings=json.dumps(description))
