"""Apart from the other steps: train the gate's voice detector on the prepared clips, in noise at many levels."""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import nn

from edgestt.features.logmel import SAMPLE_RATE
from edgestt.features.voice import WIDTH, VoiceFeatures
from edgestt.system.archive import write_archive
from models.recipe.augment import load
from models.recipe.corpora import audio_files, read_manifest

_HIDDEN = 32
_SPEECH_RANGE = 10**-2.5  # A block with so much of the clean clip's highest power is speech.
_UNSURE_RANGE = 10**-4.0  # One between the two is not learned from.
_SPEECH_WEIGHT = 2.0
_UNSURE = -1
_BATCH = 512
_STEPS = 8000


def _steady_noise(length: int, chance: np.random.Generator) -> np.ndarray:
    """From hiss to rumble, perhaps with the hum of the mains, and perhaps beating like a fan's blades."""
    spectrum = np.fft.rfft(chance.normal(size=1 << length.bit_length()))
    noise = np.fft.irfft(spectrum / (50 + np.arange(len(spectrum))) ** chance.uniform(0, 1.2))[:length]
    seconds = np.arange(length) / SAMPLE_RATE
    noise *= (1 + chance.choice([0, 0.5]) * chance.random() * np.sin(chance.uniform(3, 150) * seconds)) / noise.std()
    if chance.random() < 0.4:
        pitch = chance.choice([50, 60, 100, 120, chance.uniform(80, 400)])
        noise += 5 * sum(
            chance.random() ** 3 * np.sin(2 * np.pi * pitch * overtone * seconds) for overtone in range(1, 6)
        )
    return np.asarray(noise)


def _example(
    speech: np.ndarray, noises: list[np.ndarray], chance: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Features, and for each block 1, 0 or _UNSURE."""
    features = VoiceFeatures(SAMPLE_RATE)
    size = features.block_samples
    before = int(chance.integers(2 * SAMPLE_RATE, 4 * SAMPLE_RATE))
    clean = np.pad(speech[: 5 * SAMPLE_RATE] / (speech.std() + 1e-9), (before, 12 * size))
    clean = clean[: len(clean) - len(clean) % size]
    noise = _steady_noise(len(clean), chance)
    noise /= noise.std()
    if chance.random() < 0.35:
        recorded = np.resize(noises[chance.integers(len(noises))], len(clean))
        noise = 0.1 * noise + recorded / (recorded.std() + 1e-9)
    noise *= 10 ** (-chance.uniform(3, 45) / 20)
    mixed = np.round((clean + noise) * 10 ** (chance.uniform(-58, -18) / 20) * 32768) / 32768

    power, noise_power = (each.reshape(-1, size).var(axis=1) for each in (clean, noise))
    is_speech = (
        (power > _SPEECH_RANGE * power.max()) & (power > 0.3 * noise_power) & (power > 10 * power[power > 0].min())
    )
    labels = np.where(is_speech, 1, np.where(power > _UNSURE_RANGE * power.max(), _UNSURE, 0))
    onset = np.flatnonzero(power)[0]
    labels[onset:][(labels[onset:] == 0) & (power[onset:] > 0.3 * noise_power[onset:])] = (
        _UNSURE  # The clip's own noise.
    )
    return features(mixed.astype(np.float32).reshape(-1, size)), labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("output", type=Path, help="the .npz file")
    parser.add_argument("--noise", type=Path, required=True, help="a folder of noise recordings")
    parser.add_argument("--clips", type=int, default=1500)
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)

    chance = np.random.default_rng(0)
    clips = [clip for manifest in sorted(args.work.glob("training/*.tsv")) for clip in read_manifest(manifest)]
    noises = [load(path) for path in audio_files(args.noise)]
    examples = [_example(load(clips[at].path), noises, chance) for at in chance.integers(len(clips), size=args.clips)]
    rows, labels = (torch.tensor(np.concatenate(parts)).float() for parts in zip(*examples, strict=True))
    rows, labels = rows[labels != _UNSURE], labels[labels != _UNSURE]

    hidden, output = nn.Linear(WIDTH, _HIDDEN), nn.Linear(_HIDDEN, 1)
    network = nn.Sequential(hidden, nn.ReLU(), output, nn.Flatten(0))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, max_lr=5e-3, total_steps=_STEPS)
    loss = nn.BCEWithLogitsLoss(pos_weight=torch.tensor(_SPEECH_WEIGHT))
    for _ in range(_STEPS):
        batch = torch.randint(len(rows), (_BATCH,))
        optimiser.zero_grad()
        loss(network(rows[batch]), labels[batch]).backward()
        optimiser.step()
        schedule.step()

    with torch.no_grad():
        found = (network(rows) > 0).float()
        hits, false_alarms = found[labels == 1].mean(), found[labels == 0].mean()
        print(f"speech is found in {hits:.1%} of its blocks, and in {false_alarms:.1%} of the others")
        weights = {
            "hidden": hidden.weight,
            "hidden_bias": hidden.bias,
            "output": output.weight[0],
            "output_bias": output.bias,
        }
        write_archive(args.output, {name: value.detach().numpy() for name, value in weights.items()})


if __name__ == "__main__":
    main()
