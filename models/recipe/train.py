"""Step 3: train the LSTM on the cached features. Run it again to resume."""

import argparse
import functools
import itertools
import random
import time
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch

from edgestt.evaluate.metrics import ErrorRates
from edgestt.features.windows import BLOCKS_PER_STEP
from edgestt.system.files import replacing
from models.recipe.design import ALPHABET, BLANK
from models.recipe.features import Example, read_shard
from models.recipe.network import Network
from models.recipe.optimiser import optimisers

_STEPS_PER_HOUR = 3600 * 25
_BATCH_STEPS = 6000  # Four minutes of audio, padding included.
_WARM_UP_HOURS = 2.0
_DECAY_SHARE = 0.6  # The rate falls to zero over this last part of the run.
_SAVE_SECONDS = 120
_REPORT_SECONDS = 600


def batches(examples: list[Example], jitter: float = 0.0) -> list[list[Example]]:
    """Group clips of like length."""
    groups: list[list[Example]] = [[]]
    for example in sorted(examples, key=lambda each: each.steps * (1 + jitter * random.random())):
        if groups[-1] and example.steps * (len(groups[-1]) + 1) > _BATCH_STEPS:
            groups.append([])
        groups[-1].append(example)
    return groups


def _training_batches(work: Path) -> Iterator[list[Example]]:
    """Each epoch takes in the shards that were cached since the last."""
    while True:
        examples = [each for index in sorted(work.glob("features/training/*.json")) for each in read_shard(index)]
        if not examples:
            raise SystemExit(f"{work} has no cached features: run models.recipe.cache first")
        groups = batches(examples, jitter=0.15)
        random.shuffle(groups)
        yield from groups


def predict(network: Network, examples: list[Example]) -> Iterator[tuple[Example, np.ndarray]]:
    """Each example with its probabilities [frame, label]."""
    network.eval()
    for batch in batches(examples):
        with torch.no_grad():
            probabilities = network(batch).exp().numpy()
        for column, example in enumerate(batch):
            yield example, np.ascontiguousarray(probabilities[: example.steps * BLOCKS_PER_STEP, column])


def greedy_text(probabilities: np.ndarray) -> str:
    return "".join(ALPHABET[label] for label, _ in itertools.groupby(probabilities.argmax(axis=1)) if label != BLANK)


def greedy_errors(network: Network, examples: list[Example]) -> ErrorRates:
    rates = ErrorRates()
    for example, probabilities in predict(network, examples):
        rates.add(example.sentence, greedy_text(probabilities))
    return rates


def _loss(network: Network, batch: list[Example]) -> torch.Tensor:
    network.train()
    labels = torch.tensor([ALPHABET.index(letter) for each in batch for letter in each.sentence], dtype=torch.long)
    frames = torch.tensor([each.steps * BLOCKS_PER_STEP for each in batch])
    lengths = torch.tensor([len(each.sentence) for each in batch])
    total = torch.nn.functional.ctc_loss(network(batch), labels, frames, lengths, BLANK, "sum", zero_infinity=True)
    return total / _BATCH_STEPS


def _gradients(network: Network, batch: list[Example]) -> tuple[float, tuple[torch.Tensor, ...]]:
    torch.set_flush_denormal(True)  # Each thread has its own setting.
    loss = _loss(network, batch)
    return loss.item(), torch.autograd.grad(loss, list(network.parameters()))


def _backward(network: Network, drawn: list[list[Example]], pool: Executor) -> float:
    """One batch to a thread, which uses the cores better than sharing out each small product. Returns the loss."""
    losses, gradients = zip(*pool.map(functools.partial(_gradients, network), drawn), strict=True)
    for parameter, parts in zip(network.parameters(), zip(*gradients, strict=True), strict=True):
        parameter.grad = torch.stack(parts).mean(0)
    return float(np.mean(losses))


def _fresh(work: Path) -> Network:
    network = Network()
    sample = itertools.islice(_training_batches(work), 20)
    frames = torch.tensor(np.concatenate([each.frames for batch in sample for each in batch])).float()
    network.mean, network.deviation = frames.mean(0), frames.std(0)
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--hours", type=float, required=True, help="hours of audio to see in all, repeats included")
    parser.add_argument("--rate", type=float, default=3e-3, help="the highest learning rate")
    parser.add_argument("--start-from", type=Path, help="an exported model folder, used if there is no checkpoint")
    parser.add_argument("--checkpoint", default="checkpoint.pt", help="its name in the work folder")
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)

    checkpoint = args.work / args.checkpoint
    if checkpoint.exists():
        network = Network()
    else:
        network = Network.from_folder(args.start_from) if args.start_from else _fresh(args.work)
    updaters, hours = optimisers(network), 0.0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        network.load_state_dict(saved["network"])
        for updater, state in zip(updaters, saved["optimisers"], strict=True):
            updater.load_state_dict(state)
        hours = saved["hours"]

    losses: list[float] = []
    saved_at = reported_at = time.monotonic()
    stream, pool = _training_batches(args.work), ThreadPoolExecutor(args.threads)
    while hours < args.hours:
        drawn = list(itertools.islice(stream, args.threads))
        left = 1 - hours / args.hours
        hours += sum(example.steps for batch in drawn for example in batch) / _STEPS_PER_HOUR
        share = min(hours / _WARM_UP_HOURS, 1, left / _DECAY_SHARE)
        losses.append(_backward(network, drawn, pool))
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for updater in updaters:
            updater.param_groups[0]["lr"] = args.rate * share
            updater.step()

        if time.monotonic() > saved_at + _SAVE_SECONDS or hours >= args.hours:
            states = [updater.state_dict() for updater in updaters]
            with replacing(checkpoint) as draft:
                torch.save({"network": network.state_dict(), "optimisers": states, "hours": hours}, draft)
            print(f"{time.strftime('%X')} {hours:.1f} h, loss {np.mean(losses):.4f}", flush=True)
            losses, saved_at = [], time.monotonic()
        if time.monotonic() > reported_at + _REPORT_SECONDS or hours >= args.hours:
            for index in sorted(args.work.glob("features/tuning/*.json")):
                rates = greedy_errors(network, read_shard(index))
                print(f"  {index.stem}: greedy WER {rates.wer:.1%}, CER {rates.cer:.1%}", flush=True)
            reported_at = time.monotonic()


if __name__ == "__main__":
    main()
