"""Encoded clips on disk, in shards that are memory-mapped."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgestt.families.load import load_model
from edgestt.families.model import EncodedFeatures, EncoderDecoderModel
from edgestt.features.windows import BLOCKS_PER_STEP, Windower, WindowShape
from edgestt.pipeline.encoder import Encoder, Memory
from edgestt.pipeline.frontend import EncoderFrontend
from edgestt.placement.board import load_board
from edgestt.placement.placement import Placement
from edgestt.system.files import replacing, write_whole
from models.recipe.design import LOOK_AHEAD, OFFSETS


@dataclass(frozen=True)
class Example:
    """`frames` holds each window's chunk and look-ahead in turn; `chunks` are the chunks' lengths."""

    sentence: str
    frames: np.ndarray
    chunks: list[int]

    @property
    def steps(self) -> int:
        return sum(self.chunks) // BLOCKS_PER_STEP

    def rows(self) -> np.ndarray:
        """For each step, the rows of `frames` that it reads."""
        firsts = np.cumsum([0, *self.chunks[:-1]]) + LOOK_AHEAD * np.arange(len(self.chunks))
        steps = [first + np.arange(0, size, BLOCKS_PER_STEP) for first, size in zip(firsts, self.chunks, strict=True)]
        return np.asarray(np.concatenate(steps)[:, None] + OFFSETS)


def start_encoder(model: str | Path) -> Encoder:
    """A model's encoder, on one thread."""
    loaded = load_model(model)
    assert not isinstance(loaded, EncoderDecoderModel) and isinstance(loaded.features, EncodedFeatures)
    return EncoderFrontend(loaded.features, Placement(loaded, load_board("generic"), threads=1)).encoder


def encode(encoder: Encoder, shape: WindowShape, samples: np.ndarray, sentence: str) -> Example:
    """Encode a clip in the very windows that the product uses."""
    windower = Windower(shape, LOOK_AHEAD)
    windows = [*windower.push(samples), *windower.finish()]
    frames, memory = [], Memory()
    for window in windows:
        encoded, memory = encoder.follow(window, shape, memory)
        frames.append(encoded[window.start : window.stop + LOOK_AHEAD])
    return Example(sentence, np.concatenate(frames).astype(np.float16), [each.stop - each.start for each in windows])


def write_shard(index: Path, examples: list[Example]) -> None:
    """The index is written last, so a shard that has one is whole."""
    with replacing(index.with_suffix(".npy")) as draft:
        np.save(draft, np.concatenate([example.frames for example in examples]))
    write_whole(index, json.dumps([[example.sentence, example.chunks] for example in examples]).encode())


def read_shard(index: Path) -> list[Example]:
    frames = np.load(index.with_suffix(".npy"), mmap_mode="r")
    examples, start = [], 0
    for sentence, chunks in json.loads(index.read_text()):
        stop = start + sum(chunks) + LOOK_AHEAD * len(chunks)
        examples.append(Example(sentence, frames[start:stop], chunks))
        start = stop
    return examples
