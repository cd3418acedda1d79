"""A transducer's parts in a model folder. Each block of its encoder has files of its own."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from edgestt.errors import ModelError
from edgestt.families.model import Transducer
from edgestt.families.parts import load_network
from edgestt.network.layers import Attention, CrossAttention, Dense, Lstm, Positions
from edgestt.network.network import Network
from edgestt.text.tokenizer import BytePairs

_LONGEST_DURATION = 64
_FEWEST_FRAMES = 50


def part_names(blocks: int) -> list[str]:
    return ["subsampling", *_encoder_parts(blocks), "embeddings", "prediction", "joint"]


def _encoder_parts(blocks: int) -> list[str]:
    return [*(f"encoder-{number}" for number in range(blocks)), "projection"]


def describe_transducer(bands: int, blocks: int, durations: Sequence[int], pieces: Sequence[str]) -> dict[str, Any]:
    return {"bands": bands, "blocks": blocks, "durations": list(durations), "pieces": list(pieces)}


def load_transducer(folder: Path, description: dict[str, Any]) -> Transducer:
    first, *others = blocks = [load_network(folder, name) for name in _encoder_parts(description["blocks"])]
    layers = tuple(layer for block in blocks for layer in block.layers)
    pieces = tuple(piece.encode() for piece in description["pieces"])
    transducer = Transducer(
        bands=int(description["bands"]),
        subsampling=load_network(folder, "subsampling"),
        encoder=Network(first.inputs, layers, first.source, other_sources=tuple(each.source for each in others)),
        embeddings=load_network(folder, "embeddings").each(Dense)[0].matrix,
        prediction=load_network(folder, "prediction"),
        joint=load_network(folder, "joint"),
        durations=tuple(map(int, description["durations"])),
        tokenizer=BytePairs(pieces, end=len(pieces)),
    )
    if not _fits_together(transducer):
        raise ModelError("the parts of its transducer do not fit together")
    return transducer


def _fits_together(model: Transducer) -> bool:
    stateless = (model.subsampling, model.encoder, model.joint)
    return (
        model.bands > 0
        and model.subsampling.inputs % model.bands == 0
        and model.subsampling.outputs == model.encoder.inputs
        and model.encoder.outputs == model.prediction.outputs == model.joint.inputs
        and (model.embeddings.outputs, model.embeddings.inputs) == (model.tokenizer.end + 1, model.prediction.inputs)
        and model.joint.outputs == model.embeddings.outputs + len(model.durations)
        and 0 <= min(model.durations) < max(model.durations) <= _LONGEST_DURATION
        and b" " in model.tokenizer.numbers
        and _FEWEST_FRAMES <= model.encoder.most_rows < float("inf")
        and not model.joint.each(Attention)
        and not any(network.each(kind) for network in stateless for kind in (Lstm, CrossAttention, Positions))
    )
