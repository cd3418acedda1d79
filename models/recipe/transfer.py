"""Optional, before step 3: carry an exported LSTM over to another encoder, as a start for training.

Both encoders read the same clips. A new first layer is fitted, by least squares, to give from the new frames what the
old one gave from the old frames.
"""

import argparse
import random
from pathlib import Path

import torch

from models.recipe.augment import load
from models.recipe.corpora import read_manifest
from models.recipe.design import FILE_WINDOWS, OFFSETS
from models.recipe.features import Example, encode, start_encoder
from models.recipe.network import Network

_RIDGE = 0.02  # Of an input's variance. It keeps the weights small where frames are nearly alike.


def _steps(example: Example) -> torch.Tensor:
    """[step, offset, channel]"""
    return torch.tensor(example.frames[example.rows()]).float()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--model", type=Path, required=True, help="the whole model folder to start from")
    parser.add_argument("--encoder", default="en-small", help="the model with the new encoder")
    parser.add_argument("--clips", type=int, default=400)
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)

    clips = [clip for manifest in sorted(args.work.glob("training/*.tsv")) for clip in read_manifest(manifest)]
    network = Network.from_folder(args.model)
    old_encoder, new_encoder = start_encoder(args.model), start_encoder(args.encoder)
    new_steps, wanted = [], []
    for clip in random.Random(0).sample(clips, args.clips):
        samples = load(clip.path)
        old_steps = _steps(encode(old_encoder, FILE_WINDOWS, samples, ""))
        wanted.append(network.first(((old_steps - network.mean) / network.deviation).flatten(1)))
        new_steps.append(_steps(encode(new_encoder, FILE_WINDOWS, samples, "")))

    steps, targets = torch.cat(new_steps), torch.cat(wanted)
    network.mean, network.deviation = steps[:, 0].mean(0), steps[:, 0].std(0)
    inputs = ((steps - network.mean) / network.deviation).flatten(1)
    ridge = _RIDGE * len(inputs) * torch.eye(len(OFFSETS) * len(network.mean))
    weights = torch.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ (targets - targets.mean(0)))
    network.first.weight.copy_(weights.T)
    network.first.bias.copy_(targets.mean(0) - inputs.mean(0) @ weights)
    unexplained = (network.first(inputs) - targets).var(0).sum() / targets.var(0).sum()
    print(f"{len(inputs)} steps; the fit explains {1 - unexplained:.0%} of the variance")
    torch.save({"network": network.state_dict()}, args.work / "transferred.pt")


if __name__ == "__main__":
    main()
