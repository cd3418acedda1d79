"""Step 3: write a checkpoint as a model folder."""

import argparse
from pathlib import Path

import torch

from edgestt.families.folder import WEIGHTS, save_folder
from edgestt.features.steps import StepSpec
from edgestt.network.network import Network as ExportedNetwork
from edgestt.text.alphabet import Alphabet
from models.recipe.design import (
    ALPHABET,
    AVERAGE_PAIRS_AFTER,
    FILE_WINDOWS,
    LIVE_WINDOWS,
    OFFSETS,
    ONE_PASS_AFTER,
    SCORER,
    STRIDE,
    TRAINING_WINDOWS,
)
from models.recipe.network import Network


def load_network(checkpoint: Path) -> Network:
    return Network.from_state(torch.load(checkpoint, map_location="cpu")["network"])


def export(network: Network, folder: Path) -> None:
    steps = StepSpec(
        file_windows=FILE_WINDOWS,
        live_windows=LIVE_WINDOWS,
        offsets=OFFSETS,
        mean=network.mean.numpy(),
        deviation=network.deviation.numpy(),
        shortest_live_chunk=min(shape.chunk for shape in TRAINING_WINDOWS),
        one_pass_after=ONE_PASS_AFTER,
        stride=STRIDE,
    )
    acoustic = ExportedNetwork(steps.width, tuple(network.export()), source=folder / WEIGHTS)
    save_folder(folder, steps, acoustic, Alphabet.of(ALPHABET), SCORER, average_pairs_after=AVERAGE_PAIRS_AFTER)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("folder", type=Path, help="the model folder; its name becomes the model's")
    args = parser.parse_args()
    export(load_network(args.checkpoint), args.folder)


if __name__ == "__main__":
    main()
