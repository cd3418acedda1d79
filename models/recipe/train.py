"""Step 2: train the LSTM on the frozen encoder's frames. Run it again to resume."""

import argparse
import itertools
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader

from edgestt.evaluate.metrics import ErrorRates
from edgestt.features.logmel import BLOCK_SECONDS
from edgestt.features.windows import BLOCKS_PER_STEP
from edgestt.system.files import replacing
from models.recipe.corpora import UNLABELLED
from models.recipe.dataset import TrainingBatches, tuning_sets
from models.recipe.design import ALPHABET, BLANK
from models.recipe.encoder import FrozenEncoder, frozen_encoder
from models.recipe.examples import Batch
from models.recipe.network import Network, without_priors
from models.recipe.optimiser import optimisers, rate_share

_STEP_SECONDS = BLOCKS_PER_STEP * BLOCK_SECONDS
_BATCHES_FOR_MEANS = 20


def predict(encoder: FrozenEncoder, network: Network, batches: Iterable[Batch]) -> Iterator[tuple[str, np.ndarray]]:
    """Each sentence with its probabilities [frame, label]."""
    network.eval()
    for batch in batches:
        with torch.no_grad():
            probabilities = without_priors(network(encoder(batch), batch.step_frames)).exp().cpu().numpy()
        for column, (sentence, steps) in enumerate(zip(batch.sentences, batch.steps, strict=True)):
            yield sentence, np.ascontiguousarray(probabilities[: steps * BLOCKS_PER_STEP, column])


def greedy_errors(predictions: Iterable[tuple[str, np.ndarray]]) -> ErrorRates:
    rates = ErrorRates()
    for sentence, probabilities in predictions:
        labels = [label for label, _ in itertools.groupby(probabilities.argmax(axis=1))]
        rates.add(sentence, "".join(ALPHABET[label] for label in labels if label != BLANK))
    return rates


class Teacher:
    """A trained model whose outputs the LSTM learns to give, beside the transcripts."""

    def __init__(self, model: str, device: str) -> None:
        self._encoder = frozen_encoder(model, device)
        self._network = Network.from_model(model).to(device).eval()

    def divergence(self, log_probs: torch.Tensor, batch: Batch) -> torch.Tensor:
        """Kullback-Leibler's, summed over the frames that are not padding."""
        with torch.no_grad():
            wanted = self._network(self._encoder(batch), batch.step_frames)
        by_frame = torch.nn.functional.kl_div(log_probs, wanted, reduction="none", log_target=True).sum(dim=2)
        is_speech = torch.arange(len(by_frame))[:, None] < torch.tensor(batch.steps) * BLOCKS_PER_STEP
        return (by_frame * is_speech.to(by_frame.device)).sum()


def _loss(encoder: FrozenEncoder, network: Network, batch: Batch, teacher: Teacher | None) -> torch.Tensor:
    network.train()
    log_probs = network(encoder(batch), batch.step_frames)
    sentences = ["" if sentence == UNLABELLED else sentence for sentence in batch.sentences]
    labels = [ALPHABET.index(letter) for sentence in sentences for letter in sentence]
    by_example = torch.nn.functional.ctc_loss(
        log_probs,
        targets=torch.tensor(labels, dtype=torch.long, device=encoder.device),
        input_lengths=torch.tensor(batch.steps) * BLOCKS_PER_STEP,
        target_lengths=torch.tensor([len(sentence) for sentence in sentences]),
        blank=BLANK,
        reduction="none",
        zero_infinity=True,
    )
    total = by_example[[sentence != UNLABELLED for sentence in batch.sentences]].sum()
    if teacher:
        total = (total + teacher.divergence(log_probs, batch)) / 2
    return total / sum(batch.steps)


def _fresh(encoder: FrozenEncoder, batches: Iterator[Batch], model: str) -> Network:
    sized = Network.from_model(model)
    network = Network(encoder_width=len(sized.mean), lstm_width=sized.first.out_features)
    sample = itertools.islice(batches, _BATCHES_FOR_MEANS)
    frames = torch.cat([encoder(batch)[:, : min(batch.steps)].flatten(0, 1).cpu() for batch in sample])
    network.mean, network.deviation = frames.mean(0), frames.std(0)
    return network


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--noise", type=Path, required=True, help="a folder of noise recordings")
    parser.add_argument("--minutes", type=float, required=True, help="how long to train in all; the rate follows it")
    parser.add_argument("--rate", type=float, default=3e-3, help="the highest learning rate")
    parser.add_argument("--start-from", type=Path, help="an exported model folder, used if there is no checkpoint")
    parser.add_argument("--model", default="en-small", help="the model whose encoder and sizes to use")
    parser.add_argument("--teacher", help="a trained model whose LSTM's outputs to learn too")
    parser.add_argument("--device", default="cpu", help="PyTorch's name for it, such as cuda")
    parser.add_argument("--workers", type=int, default=0, help="processes that augment the audio")
    parser.add_argument("--batch-seconds", type=float, default=120, help="of audio, padding included")
    parser.add_argument("--reports", type=int, default=8, help="how often to save, and score the tuning sets")
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def main() -> None:
    args = _arguments()
    torch.set_flush_denormal(True)
    torch.set_float32_matmul_precision("high")
    torch.backends.cuda.enable_cudnn_sdp(False)  # It plans anew for each shape, which takes longer than the step.
    checkpoint = args.work / "checkpoint.pt"
    saved = torch.load(checkpoint, map_location="cpu") if checkpoint.exists() else {}
    hours, minutes = saved.get("hours", 0.0), saved.get("minutes", 0.0)
    if minutes >= args.minutes:
        return

    dataset = TrainingBatches(args.work, args.noise, args.batch_seconds, seed=args.seed + round(hours))
    batches = iter(DataLoader(dataset, batch_size=None, num_workers=args.workers))
    tuning = tuning_sets(args.work)
    encoder = frozen_encoder(args.model, args.device)
    teacher = Teacher(args.teacher, args.device) if args.teacher else None
    if checkpoint.exists():
        network = Network.from_state(saved["network"])
    else:
        network = Network.from_model(args.start_from) if args.start_from else _fresh(encoder, batches, args.model)
    updaters = optimisers(list(network.to(args.device).parameters()), outputs=network.last.weight)
    for updater, state in zip(updaters, saved.get("optimisers", []), strict=False):
        updater.load_state_dict(state)

    started = time.monotonic() - 60 * minutes
    while minutes < args.minutes:
        losses, report_at = [], min(minutes + args.minutes / args.reports, args.minutes)
        while minutes < report_at:
            batch = next(batches)
            hours += sum(batch.steps) * _STEP_SECONDS / 3600
            network.zero_grad()
            loss = _loss(encoder, network, batch, teacher)
            torch.autograd.backward(loss)
            losses.append(loss.detach())
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            for updater in updaters:
                updater.param_groups[0]["lr"] = args.rate * rate_share(progress=minutes / args.minutes)
                updater.step()
            minutes = (time.monotonic() - started) / 60

        states = [updater.state_dict() for updater in updaters]
        with replacing(checkpoint) as draft:
            torch.save(
                {"network": network.state_dict(), "optimisers": states, "hours": hours, "minutes": minutes}, draft
            )
        print(f"{minutes:.1f} min, {hours:.1f} h of audio, loss {torch.stack(losses).mean():.4f}")
        for name, clean in tuning.items():
            rates = greedy_errors(predict(encoder, network, clean))
            print(f"  {name}: greedy WER {rates.wer:.1%}, CER {rates.cer:.1%}", flush=True)


if __name__ == "__main__":
    main()
