"""Train the speaker head on the frozen encoder's convolutions, and write it into a model folder."""

import argparse
import collections
import random
import time
from pathlib import Path

import numpy as np
import soundfile
import soxr
import torch
from torch import nn
from torch.nn import functional

from edgestt.delegates import start_program
from edgestt.delegates.base import DelegateOptions
from edgestt.families import parts
from edgestt.families.folder import SPEAKER_HEAD, note_part
from edgestt.features.logmel import BANDS, PATCH, PATCH_WIDTH, SAMPLE_RATE
from edgestt.network.layers import Dense, Matrix, Regroup
from edgestt.network.network import Network
from edgestt.speakers.network import FRAME_SAMPLES, PATCHES_PER_FRAME, convolutions, speaker_inputs
from models.recipe.augment import Augmenter, load, trim
from models.recipe.corpora import audio_files, find_clips
from models.recipe.encoder import load_encoder
from models.recipe.optimiser import optimisers, rate_share

HIDDEN_WIDTH = 384
EMBEDDING_WIDTH = 128
_CROP_SAMPLES = 20 * FRAME_SAMPLES
_LINES = 4  # In a batch. Each has so many voices, and two crops of each.
_VOICES_PER_LINE = 32
_MOST_SECONDS_PER_SPEAKER = 240
_SPEEDS = (0.9, 0.95, 1.0, 1.05, 1.1)  # A voice at another speed counts as another speaker.
_LEVEL_DECIBELS = 5
_SCALE = 0.08  # Of a squared distance, as a logit.
_RATE = 2e-3
_WHITENING_BATCHES = 25
_SHRINKAGE = 0.5
_MOST_LOWERING = 0.2  # Of the spectra, which is 8 dB: a louder speaker may set their window's level.
_MOST_UNEVENNESS = 0.08  # A deviation on the same scale, which is about 3 dB.
_RESPONSE_KNOTS = 9


def read_voices(sources: list[Path]) -> list[np.ndarray]:
    """Each speaker's clips, joined."""
    clips: dict[str, list[np.ndarray]] = collections.defaultdict(list)
    found = [clip for source in sources for clip in find_clips(source)]
    for clip in random.Random(0).sample(found, len(found)):  # So that a voice has clips from all of its days.
        if sum(map(len, clips[clip.speaker])) < _MOST_SECONDS_PER_SPEAKER * SAMPLE_RATE:
            try:
                clips[clip.speaker].append(trim(load(clip.path), decibels=28, margin=3).astype(np.float16))
            except (soundfile.LibsndfileError, ValueError) as error:
                print(f"skipped {clip.path}: {error}")
    voices = [np.concatenate(each) for each in clips.values() if each]
    return [voice for voice in voices if len(voice) > 2.3 * _CROP_SAMPLES]


class Crops:
    """Short excerpts. Many voices share a room and a line, so that only the voice tells them apart."""

    def __init__(self, voices: list[np.ndarray], noise: Path, encoder: Network) -> None:
        self.width = encoder.outputs
        self._voices = voices
        self._chance = np.random.default_rng(0)
        self._augmenter = Augmenter([load(path) for path in audio_files(noise)], voices, self._chance)
        self._convolutions = convolutions(encoder)
        self._program = start_program("native", self._convolutions, DelegateOptions(threads=1))
        weights = np.array([len(voice) for voice in voices]) ** 0.85
        self._shares = weights / weights.sum()

    def batch(self) -> torch.Tensor:
        """The convolutions' outputs [crop, row, width]: line by line, and each voice's two crops side by side."""
        return torch.tensor(np.array([self._encoded(crop) for _ in range(_LINES) for crop in self._line()]))

    def _line(self) -> np.ndarray:
        voices = self._chance.choice(len(self._voices), _VOICES_PER_LINE, replace=False, p=self._shares)
        speech = np.concatenate([crop for voice in voices for crop in self._pair(self._voices[voice])])
        return self._augmenter.on_one_line(speech).reshape(-1, _CROP_SAMPLES)

    def _pair(self, voice: np.ndarray) -> list[np.ndarray]:
        """Two crops that do not overlap."""
        speed = self._chance.choice(_SPEEDS)
        length = round(_CROP_SAMPLES * speed) + 8
        first, second = np.sort(self._chance.integers(len(voice) - 2 * length, size=2))
        crops = []
        for start in (first, second + length):
            crop = voice[start : start + length].astype(np.float32)
            crop = soxr.resample(crop, SAMPLE_RATE * speed, SAMPLE_RATE, quality="LQ")[:_CROP_SAMPLES]
            decibels = self._chance.uniform(-_LEVEL_DECIBELS, _LEVEL_DECIBELS)
            crops.append(crop / (crop.std() + 1e-6) * np.float32(10 ** (decibels / 20)))
        return crops

    def _encoded(self, crop: np.ndarray) -> np.ndarray:
        """Each corpus's speakers have microphones of their own, which must not give them away."""
        patches = speaker_inputs(crop).reshape(-1, PATCH_WIDTH)
        patches -= self._chance.uniform(0, _MOST_LOWERING) + np.tile(self._uneven_response(), len(PATCH))
        return self._program.run(patches, self._convolutions.initial_state()).values

    def _uneven_response(self) -> np.ndarray:
        """A smooth change to each band's level, as from another microphone."""
        knots = self._chance.normal(0, self._chance.uniform(0, _MOST_UNEVENNESS), _RESPONSE_KNOTS)
        return np.interp(np.linspace(0, _RESPONSE_KNOTS - 1, BANDS), np.arange(_RESPONSE_KNOTS), knots)


class Head(nn.Module):
    def __init__(self, encoder_width: int) -> None:
        super().__init__()
        self._input_widths = (encoder_width, PATCHES_PER_FRAME * HIDDEN_WIDTH, HIDDEN_WIDTH)  # Of the hidden layers.
        self.hidden = nn.ModuleList(nn.Linear(width, HIDDEN_WIDTH, bias=False) for width in self._input_widths)
        self.last = nn.Linear(HIDDEN_WIDTH, EMBEDDING_WIDTH, bias=False)
        self.norms = nn.ModuleList(nn.BatchNorm1d(HIDDEN_WIDTH) for _ in self._input_widths)
        self.last_norm = nn.BatchNorm1d(EMBEDDING_WIDTH, affine=False)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        """From [crop, row, width] to each crop's embedding."""
        x = rows
        for width, layer, norm in zip(self._input_widths, self.hidden, self.norms, strict=True):
            x = functional.relu(norm(layer(x.reshape(-1, width))))
        embeddings: torch.Tensor = self.last_norm(self.last(x.reshape(len(rows), -1, HIDDEN_WIDTH).mean(dim=1)))
        return embeddings

    @torch.no_grad()
    def take_up(self, exported: Network, rows: torch.Tensor) -> None:
        """Go on from an exported head. Each batch norm is set to change nothing on these crops."""
        *hidden, last = exported.each(Dense)
        x = rows
        for dense, layer, norm in zip(hidden, self.hidden, self.norms, strict=True):
            weights, bias = torch.tensor(dense.matrix.floats()), torch.tensor(dense.bias)
            x = x.reshape(-1, dense.matrix.inputs) @ weights.T
            layer.load_state_dict({"weight": weights / weights.norm(dim=1, keepdim=True)})
            norm.load_state_dict({"weight": x.std(dim=0), "bias": x.mean(dim=0) + bias}, strict=False)
            x = functional.relu(x + bias)
        self.last.weight.copy_(functional.normalize(torch.tensor(last.matrix.floats())))

    def export(self, source: Path, whitening: np.ndarray | None = None) -> Network:
        first, second, third = (_folded(*pair, cap=1e4) for pair in zip(self.hidden, self.norms, strict=True))
        last = _folded(self.last, self.last_norm, cap=None)
        if whitening is not None:
            last = Dense(
                Matrix.quantise(whitening.T @ last.matrix.floats()), (last.bias @ whitening).astype(np.float32)
            )
        layers = (first, Regroup(second.matrix.inputs), second, third, last)
        encoder_width = first.matrix.inputs
        return Network(PATCHES_PER_FRAME * encoder_width, (Regroup(encoder_width), *layers), source)


def _folded(layer: nn.Module, norm: nn.Module, cap: float | None) -> Dense:
    """A linear layer and its batch norm, as one layer."""
    state = {name: value.numpy() for name, value in norm.state_dict().items()}
    gain = state.get("weight", 1) / np.sqrt(state["running_var"] + 1e-5)
    bias = state.get("bias", 0) - gain * state["running_mean"]
    return Dense(Matrix.quantise(layer.state_dict()["weight"].numpy() * gain[:, None]), bias.astype(np.float32), cap)


def _pair_loss(embeddings: torch.Tensor) -> torch.Tensor:
    """Among a line's voices, each crop must lie nearest to its twin. Distances know nothing of what all share."""
    firsts, seconds = embeddings.reshape(_LINES, _VOICES_PER_LINE, 2, -1).unbind(dim=2)
    logits = -_SCALE * torch.cdist(firsts, seconds) ** 2
    twins = torch.arange(_VOICES_PER_LINE).expand(_LINES, -1)
    return (functional.cross_entropy(logits, twins) + functional.cross_entropy(logits.mT, twins)) / 2


def train(crops: Crops, minutes: float, folder: Path, start_from: Path | None) -> None:
    """Save now and then, so that a run which is stopped leaves a head."""
    head = Head(crops.width)
    if start_from:
        head.take_up(parts.load_network(start_from, SPEAKER_HEAD), rows=crops.batch())
    updaters = optimisers(list(head.parameters()))
    started, progress, losses = time.monotonic(), 0.0, []
    while progress < 1:
        loss = _pair_loss(head(crops.batch()))
        torch.autograd.backward(loss)
        for updater in updaters:
            updater.param_groups[0]["lr"] = _RATE * rate_share(progress)
            updater.step()
            updater.zero_grad()
        progress = (time.monotonic() - started) / 60 / minutes
        losses.append(loss.item())
        if len(losses) % 100 == 0:
            print(f"{progress:.0%}: {len(losses)} batches, loss {np.mean(losses[-100:]):.2f}", flush=True)
            save(head.export(folder / f"{SPEAKER_HEAD}.npz"), folder)
    save(head.export(folder / f"{SPEAKER_HEAD}.npz", _whitening(head, crops)), folder)


@torch.no_grad()
def _whitening(head: Head, crops: Crops) -> np.ndarray:
    """A matrix that shrinks the directions in which one voice varies most, and keeps the embeddings' scale."""
    head.eval()
    pairs = torch.cat([head(crops.batch()) for _ in range(_WHITENING_BATCHES)]).reshape(-1, 2, EMBEDDING_WIDTH).numpy()
    variances, directions = np.linalg.eigh(np.cov((pairs[:, 0] - pairs[:, 1]).T))
    gains = 1 / np.sqrt(variances + _SHRINKAGE * variances.mean())
    return np.asarray(directions * gains * np.sqrt(variances.sum() / (variances @ gains**2)))


def save(head: Network, folder: Path) -> None:
    parts.save_network(folder, SPEAKER_HEAD, head)
    note_part(folder, SPEAKER_HEAD)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the exported model folder")
    parser.add_argument("sources", type=Path, nargs="+", help="corpus folders or manifests, in any language")
    parser.add_argument("--noise", type=Path, required=True, help="a folder of noise recordings")
    parser.add_argument("--minutes", type=float, required=True, help="how long to train")
    parser.add_argument("--start-from", type=Path, help="a model folder whose head to go on from")
    parser.add_argument("--model", default="en-small", help="the model whose encoder to use")
    args = parser.parse_args()

    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    voices = read_voices(args.sources)
    print(f"{len(voices)} speakers, {sum(map(len, voices)) / SAMPLE_RATE / 3600:.1f} h", flush=True)
    train(Crops(voices, args.noise, load_encoder(args.model)), args.minutes, args.folder, args.start_from)


if __name__ == "__main__":
    main()
