"""The large parts of a model folder, each in files of its own: the encoder and the decoder."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from edgestt.errors import ModelError
from edgestt.families.model import Decoder
from edgestt.network.description import describe, from_description
from edgestt.network.layers import Attention, CrossAttention, Dense, Lstm, Matrix, Positions, Regroup
from edgestt.network.network import Network
from edgestt.system.archive import is_checked, map_archive, write_archive
from edgestt.system.files import write_whole
from edgestt.text.tokenizer import Tokenizer

CONVERSION = 1  # Raise it when a change to families/whisper.py gives other weights.


def write_json(path: Path, fields: dict[str, Any]) -> None:
    """One field to a line."""
    lines = ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in fields.items())
    write_whole(path, f"{{\n{lines}\n}}\n".encode())


def load_network(folder: Path, name: str) -> Network:
    description = json.loads((folder / f"{name}.json").read_bytes())
    weights = folder / f"{name}.npz"
    return from_description(description, map_archive(weights), weights)


def save_network(folder: Path, name: str, network: Network) -> None:
    description, arrays = describe(network)
    write_archive(folder / f"{name}.npz", arrays)
    write_json(folder / f"{name}.json", description)


def load_decoder(folder: Path) -> Decoder:
    network = load_network(folder, "decoder")
    arrays = map_archive(folder / "writing.npz")
    text, bounds = arrays["pieces"].tobytes(), arrays["bounds"].tolist()
    tokenizer = Tokenizer(
        pieces=tuple(map(text.__getitem__, map(slice, bounds, bounds[1:]))),
        start=tuple(arrays["start"].tolist()),
        previous=arrays["previous"].item(),
        end=arrays["end"].item(),
        no_speech=arrays["no_speech"].item(),
        languages=dict(zip(arrays["language_codes"].tolist(), arrays["languages"].tolist(), strict=True)),
    )
    if "embeddings" in arrays:
        embeddings = Matrix(arrays["embeddings"], arrays["embedding_scales"])
    else:
        embeddings = network.each(Dense)[-1].matrix
    decoder = Decoder(
        network=network,
        context=load_network(folder, "context"),
        embeddings=embeddings,
        tail=arrays["tail"],
        tail_step=arrays["tail_step"].item(),
        tokenizer=tokenizer,
    )
    if not _fits_together(decoder):
        raise ModelError("the parts of its decoder do not fit together")
    return decoder


def _fits_together(decoder: Decoder) -> bool:
    network, context, last = decoder.network, decoder.context, decoder.network.layers[-1]
    return (
        isinstance(last, Dense)
        and last.matrix.weights.shape == (decoder.tokenizer.count, network.inputs)
        and decoder.embeddings.weights.shape == last.matrix.weights.shape
        and decoder.embeddings.scales.shape == last.matrix.scales.shape
        and len(network.each(Positions)) == 1
        and not any(isinstance(layer, Lstm | Regroup) for layer in network.layers)
        and all(layer.causal for layer in network.each(Attention))
        and all(isinstance(layer, Dense) for layer in context.layers)
        and context.outputs == sum(2 * layer.query.width for layer in network.each(CrossAttention))
        and decoder.tail.shape[1:] == (context.inputs,)
        and bool(np.isfinite(decoder.tail).all() and np.isfinite(decoder.embeddings.scales).all())
        and decoder.tail_step > 0
    )


def has_network(folder: Path, name: str) -> bool:
    try:
        return "layers" in json.loads((folder / f"{name}.json").read_bytes()) and is_checked(folder / f"{name}.npz")
    except (OSError, ValueError, TypeError):
        return False


def is_whole(folder: Path, part: str) -> bool:
    if part == "decoder" and not (has_network(folder, "context") and is_checked(folder / "writing.npz")):
        return False
    return has_network(folder, part)


def save_decoder(folder: Path, decoder: Decoder) -> None:
    tokenizer = decoder.tokenizer
    arrays = {
        "tail": decoder.tail,
        "tail_step": np.array([decoder.tail_step], np.int32),
        "pieces": np.frombuffer(b"".join(tokenizer.pieces), np.uint8),
        "bounds": np.cumsum([0, *map(len, tokenizer.pieces)], dtype=np.int32),
        "start": np.array(tokenizer.start, np.int32),
        "previous": np.array([tokenizer.previous], np.int32),
        "end": np.array([tokenizer.end], np.int32),
        "no_speech": np.array([tokenizer.no_speech], np.int32),
        "language_codes": np.array(list(tokenizer.languages), "U3"),
        "languages": np.array(list(tokenizer.languages.values()), np.int32),
    }
    if decoder.embeddings is not decoder.network.each(Dense)[-1].matrix:
        arrays |= {"embeddings": decoder.embeddings.weights, "embedding_scales": decoder.embeddings.scales}
    write_archive(folder / "writing.npz", arrays)
    save_network(folder, "context", decoder.context)
    save_network(folder, "decoder", decoder.network)
