"""Step 4: write a checkpoint as an int8 model folder."""

import argparse
from pathlib import Path

import torch

from edgestt.families.folder import ENCODER, WEIGHTS, save_folder
from edgestt.families.model import Model
from edgestt.pipeline.features import EncodedSpec
from edgestt.text.alphabet import Alphabet
from models.recipe.design import ALPHABET, FILE_WINDOWS, LIVE_WINDOWS, OFFSETS, SCORER
from models.recipe.network import Network


def load_network(checkpoint: Path) -> Network:
    network = Network()
    network.load_state_dict(torch.load(checkpoint)["network"])
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("folder", type=Path, help="the model folder; its name becomes the model's")
    args = parser.parse_args()

    network, folder = load_network(args.checkpoint), args.folder
    standardisation = network.mean.numpy(), network.deviation.numpy()
    front_end = EncodedSpec(folder / ENCODER, FILE_WINDOWS, LIVE_WINDOWS, OFFSETS, *standardisation)
    scorer = folder / SCORER if (folder / SCORER).exists() else None
    layers = tuple(network.export())
    save_folder(folder, Model(folder.name, folder / WEIGHTS, front_end, layers, Alphabet.of(ALPHABET), scorer))


if __name__ == "__main__":
    main()
