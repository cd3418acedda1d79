"""Before the LSTM: train the adapters that make up for averaging pairs of frames, and write them into a model folder.

The teacher is Whisper's encoder as it was, with only its final frames averaged. So no transcripts are needed.
"""

import argparse
import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from edgestt.delegates import start_program
from edgestt.delegates.base import DelegateOptions
from edgestt.families import parts
from edgestt.families.averaging import ADAPTERS, split_after_layer
from edgestt.families.folder import note_part
from edgestt.features import logmel
from edgestt.network.layers import Dense, Layer, Matrix, Norm, Regroup, Residual
from edgestt.network.network import Network
from models.recipe.augment import Augmenter, load
from models.recipe.corpora import audio_files, find_clips
from models.recipe.design import AVERAGE_PAIRS_AFTER, STRIDE
from models.recipe.encoder import padded, whisper_encoder
from models.recipe.optimiser import optimisers, rate_share
from models.recipe.torch_layers import TorchLayers

_BOTTLENECK = 64  # For each frame that an adapter reads.
_AUGMENTED_SHARE = 0.5
_LONGEST_SAMPLES = 14 * logmel.SAMPLE_RATE
_FRAMES_PER_HOUR = 3600 / (STRIDE * logmel.BLOCK_SECONDS)
_TALKERS = 100
_BATCH_FRAMES = 750
_RATE = 2e-3


@dataclass(frozen=True)
class Example:
    """One clip's rows before the averaging, and the teacher's frames. They are in half precision, to save memory."""

    rows: torch.Tensor
    wanted: torch.Tensor


class Adapter(nn.Module):
    """A bottleneck that reads so many frames side by side. It starts by changing nothing."""

    def __init__(self, width: int, frames: int) -> None:
        super().__init__()
        self.frames = frames
        self.down = nn.Linear(frames * width, frames * _BOTTLENECK)
        self.up = nn.Linear(frames * _BOTTLENECK, width)
        nn.init.zeros_(self.up.weight)
        nn.init.zeros_(self.up.bias)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        hidden = functional.gelu(self.down(functional.layer_norm(x, x.shape[-1:])), approximate="tanh")
        change: torch.Tensor = self.up(hidden)
        return change

    def export(self) -> Residual:
        """Each frame gets the same change, so their average does too."""
        state = {name: value.numpy() for name, value in self.state_dict().items()}
        width = self.down.in_features
        norm = Norm(gain=np.ones(width, np.float32), shift=np.zeros(width, np.float32))
        down = Dense(Matrix.quantise(state["down.weight"]), state["down.bias"], gelu=True)
        up = Dense(
            Matrix.quantise(np.tile(state["up.weight"], (self.frames, 1))), np.tile(state["up.bias"], self.frames)
        )
        return Residual((norm, down, up))


class Student(nn.Module):
    """The encoder from the averaging on. Only its adapters learn."""

    def __init__(self, upper_layers: Sequence[Layer], width: int, device: str = "cpu") -> None:
        super().__init__()
        self._width = width
        *blocks, self._last_norm = upper_layers
        self._layers = list(zip(blocks[0::2], blocks[1::2], strict=True))
        self._frozen = TorchLayers(device)
        self.device = device
        self.pair_adapter = Adapter(width, frames=STRIDE)
        self.adapters = nn.ModuleList(Adapter(width, frames=1) for _ in self._layers)

    def forward(self, batch: list[Example]) -> torch.Tensor:
        """The clips stand in one sequence, and each attends only to itself."""
        clip_numbers = torch.cat([torch.full((len(each.wanted),), at) for at, each in enumerate(batch)]).to(self.device)
        self._frozen.mask = clip_numbers[:, None] == clip_numbers
        pairs = torch.cat([each.rows for each in batch]).to(self.device).float().view(1, -1, STRIDE, self._width)
        x = pairs.mean(dim=2) + self.pair_adapter(pairs.flatten(2))
        for layer, adapter in zip(self._layers, self.adapters, strict=True):
            x = self._frozen.run(layer, x)
            x = x + adapter(x)
        return self._frozen.run([self._last_norm], x)[0]

    def export(self, source: Path) -> Network:
        for_pairs = (Regroup(STRIDE * self._width), self.pair_adapter.export(), Regroup(self._width))
        later = (each.export() for each in self.adapters if isinstance(each, Adapter))
        return Network(self._width, (*for_pairs, *later), source)


def teacher_examples(encoder: Network, paths: list[Path], noise: Path, hours: float) -> Iterator[Example]:
    lower_layers, upper_layers = split_after_layer(encoder, AVERAGE_PAIRS_AFTER)
    networks = (replace(encoder, layers=lower_layers), replace(encoder, inputs=encoder.outputs, layers=upper_layers))
    lower, upper = (
        start_program("native", each, DelegateOptions(threads=torch.get_num_threads())) for each in networks
    )
    chance = np.random.default_rng(0)
    augment = Augmenter([load(path) for path in audio_files(noise)], [load(path) for path in paths[-_TALKERS:]], chance)
    frame_count = 0
    for path in paths:
        samples = load(path)[:_LONGEST_SAMPLES]
        if chance.random() < _AUGMENTED_SHARE:
            samples = augment(samples)
        rows = lower.run(logmel.patches(padded(samples))[0], encoder.initial_state()).values
        wanted = upper.run(rows, encoder.initial_state()).values.reshape(-1, STRIDE, encoder.outputs).mean(axis=1)
        yield Example(torch.tensor(rows).half(), torch.tensor(wanted).half())
        frame_count += len(wanted)
        if frame_count >= hours * _FRAMES_PER_HOUR:
            return


def _batches(examples: list[Example], chance: random.Random) -> Iterator[list[Example]]:
    batch: list[Example] = []
    for example in chance.sample(examples, len(examples)):
        batch.append(example)
        if sum(len(each.wanted) for each in batch) >= _BATCH_FRAMES:
            yield batch
            batch = []


def train(student: Student, examples: list[Example], epochs: int) -> None:
    """The loss is the squared error, as a share of the frames' variance."""
    chance = random.Random(0)
    batches = list(itertools.chain.from_iterable(_batches(examples, chance) for _ in range(epochs)))
    variance = torch.cat([each.wanted for each in examples[:100]]).float().var(dim=0).mean()
    updaters, losses = optimisers(list(student.parameters())), []
    for step, batch in enumerate(batches, 1):
        student.zero_grad()
        wanted = torch.cat([each.wanted for each in batch]).to(student.device).float()
        loss = functional.mse_loss(student(batch), wanted) / variance
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(student.parameters(), 1.0)
        for updater in updaters:
            updater.param_groups[0]["lr"] = _RATE * rate_share(progress=(step - 1) / len(batches))
            updater.step()
        losses.append(loss.item())
        if step % 100 == 0:
            print(f"step {step} of {len(batches)}: loss {np.mean(losses[-100:]):.4f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the model folder")
    parser.add_argument("sources", type=Path, nargs="+", help="manifests or corpus folders")
    parser.add_argument("--noise", type=Path, required=True, help="a folder of noise recordings")
    parser.add_argument("--hours", type=float, default=4, help="of speech, which takes 280 MB an hour")
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--model", default="en-small", help="the model whose encoder to use")
    parser.add_argument("--device", default="cpu", help="PyTorch's name for it, such as cuda")
    args = parser.parse_args()

    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    encoder = whisper_encoder(args.model)
    paths = [clip.path for source in args.sources for clip in find_clips(source)]
    random.Random(0).shuffle(paths)
    student = Student(split_after_layer(encoder, AVERAGE_PAIRS_AFTER)[1], encoder.outputs, args.device).to(args.device)
    train(student, list(teacher_examples(encoder, paths, args.noise, args.hours)), args.epochs)
    parts.save_network(args.folder, ADAPTERS, student.cpu().export(args.folder / f"{ADAPTERS}.npz"))
    note_part(args.folder, ADAPTERS)


if __name__ == "__main__":
    main()
