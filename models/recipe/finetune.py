"""Fine-tune the decoder by low-rank adaptation (LoRA), and write the changes into a model folder.

It learns from the examples of `decoder_examples`. Each target is the true token, mixed with Whisper's own choices.
"""

import argparse
import itertools
import math
import random
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from edgestt.families.folder import note_part
from edgestt.families.lora import LORA, adapted_layers
from edgestt.families.model import Decoder
from edgestt.families.tail import first_row_after
from edgestt.network.layers import Attention, CrossAttention, Dense, Layer
from edgestt.system.archive import map_archive, write_archive
from models.recipe.decoder_examples import Example
from models.recipe.design import STRIDE
from models.recipe.encoder import whisper_decoder
from models.recipe.optimiser import Muon, rate_share
from models.recipe.torch_layers import TorchLayers

_RANK = 16
_CONTEXT_RANK = 48  # That one matrix makes the keys and values of every layer.
_BATCH_TOKENS = 256


class LowRank(nn.Module):
    """A change to a dense layer's weights, of `up @ down`. It starts at nothing."""

    def __init__(self, layer: Dense, rank: int) -> None:
        super().__init__()
        inputs = layer.matrix.inputs
        self.down = nn.Parameter(torch.randn(rank, inputs) / math.sqrt(inputs))
        self.up = nn.Parameter(torch.zeros(layer.width, rank))
        # The layers' weights differ much in size, and one learning rate must serve them all.
        self.gain = float(layer.matrix.floats().std()) * math.sqrt(inputs)

    def add_to(self, product: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
        return product.addmm_(functional.linear(x, self.down), self.up.T, alpha=self.gain)


class Student(TorchLayers):
    """The decoder with its low-rank changes. A batch's tokens stand in one sequence."""

    def __init__(self, decoder: Decoder) -> None:
        super().__init__("cpu")
        self._decoder = decoder
        *self._hidden_layers, _ = decoder.network.layers
        self._output = decoder.network.each(Dense)[-1]
        self.changes = {
            layer: LowRank(layer, rank=_CONTEXT_RANK if layer in decoder.context.layers else _RANK)
            for layer in adapted_layers(decoder)
        }

    def logits(self, batch: list[Example], choices: torch.Tensor) -> torch.Tensor:
        """[position after a prompt, choice]. To score every token would take as long as all the other layers."""
        self._batch = batch
        self._lengths = [len(example.tokens) - 1 for example in batch]
        frames = torch.cat([*(example.frames.float() for example in batch), self.tensor(self._decoder.tail)])
        keys_values = self.run(self._decoder.context.layers, frames)
        self._keys_values = iter(torch.split(keys_values, self._decoder.network.inputs, dim=-1))
        self.positions = torch.cat([torch.arange(length) for length in self._lengths])
        tokens = [token for example in batch for token in example.tokens[:-1]]
        rows = self.run(self._hidden_layers, self.tensor(self._decoder.embeddings.floats(tokens)))
        by_example = zip(batch, torch.split(rows, self._lengths), strict=True)
        texts = [own[-len(example.likeliest) :] for example, own in by_example]
        weights, bias = self._output.matrix.floats(choices.tolist()), self._output.bias[choices.numpy()]
        return functional.linear(torch.cat(texts), self.tensor(weights), self.tensor(bias))

    def run(self, layers: Sequence[Layer], x: torch.Tensor) -> torch.Tensor:
        for layer in layers:
            x = self._cross_attention(layer, x) if isinstance(layer, CrossAttention) else super().run([layer], x)
        return x

    def _product(self, layer: Dense, x: torch.Tensor) -> torch.Tensor:
        return self.changes[layer].add_to(super()._product(layer, x), x)

    def _attention(self, layer: Attention, x: torch.Tensor) -> torch.Tensor:
        parts = (torch.split(self.run([part], x), self._lengths) for part in (layer.query, layer.key, layer.value))
        mixed = [_attend(*own, heads=layer.heads, log_weights=None) for own in zip(*parts, strict=True)]
        return self.run([layer.output], torch.cat(mixed))

    def _cross_attention(self, layer: CrossAttention, x: torch.Tensor) -> torch.Tensor:
        """Each example sees its own frames and the stored tail after them, as in decoding/attention/state.py."""
        tail_step = self._decoder.tail_step
        counts = [*(len(example.frames) for example in self._batch), len(self._decoder.tail)]
        *keys, tail_keys = torch.split(next(self._keys_values), counts)
        *values, tail_values = torch.split(next(self._keys_values), counts)
        mixed = []
        for at, query in enumerate(torch.split(self.run([layer.query], x), self._lengths)):
            first = first_row_after(counts[at] * STRIDE, tail_step)
            key, value = torch.cat([keys[at], tail_keys[first:]]), torch.cat([values[at], tail_values[first:]])
            log_weights = torch.full((1, len(key)), math.log(tail_step))
            log_weights[:, : counts[at]] = math.log(STRIDE)
            mixed.append(_attend(query, key, value, heads=layer.heads, log_weights=log_weights))
        return self.run([layer.output], torch.cat(mixed))

    def start_from(self, arrays: Mapping[str, np.ndarray], strength: float) -> None:
        """The inverse of `export`."""
        for number, change in enumerate(self.changes.values()):
            change.down.data = self.tensor(arrays[f"{number}.down"]).float()
            change.up.data = self.tensor(arrays[f"{number}.up"]).float() / (change.gain * strength)

    def export(self, strength: float) -> dict[str, np.ndarray]:
        arrays = {}
        for number, change in enumerate(self.changes.values()):
            arrays[f"{number}.down"] = change.down.detach().half().numpy()
            arrays[f"{number}.up"] = (change.up.detach() * change.gain * strength).half().numpy()
        return arrays


def _attend(*query_key_value: torch.Tensor, heads: int, log_weights: torch.Tensor | None) -> torch.Tensor:
    """With no weights for the keys, it is causal."""
    query, key, value = (part.view(1, len(part), heads, -1).transpose(1, 2) for part in query_key_value)
    mixed = functional.scaled_dot_product_attention(
        query, key, value, attn_mask=log_weights, is_causal=log_weights is None, scale=1.0
    )
    return mixed[0].transpose(0, 1).flatten(1)


def loss_of(student: Student, batch: list[Example], true_share: float) -> torch.Tensor:
    """The cross-entropy among the batch's true tokens and all that Whisper finds likely anywhere in it."""
    true_tokens = torch.tensor([token for each in batch for token in each.tokens[-len(each.likeliest) :]])
    tokens = torch.cat([true_tokens[:, None], torch.cat([each.likeliest for each in batch])], dim=1)
    shares = torch.cat([torch.full((len(each.likeliest), 1), true_share * each.has_transcript) for each in batch])
    whispers = functional.normalize(torch.cat([each.probabilities for each in batch]), p=1)
    wanted = torch.cat([shares, (1 - shares) * whispers], dim=1)
    choices, columns = torch.unique(tokens, return_inverse=True)
    return -(wanted * student.logits(batch, choices).log_softmax(dim=-1).gather(1, columns)).sum(dim=1).mean()


def _batches(examples: list[Example], chance: random.Random) -> Iterator[list[Example]]:
    batch: list[Example] = []
    for example in chance.sample(examples, len(examples)):
        batch.append(example)
        if sum(len(each.tokens) for each in batch) >= _BATCH_TOKENS:
            yield batch
            batch = []


def train(student: Student, examples: list[Example], epochs: int, rate: float, true_share: float) -> None:
    chance = random.Random(0)
    batches = list(itertools.chain.from_iterable(_batches(examples, chance) for _ in range(epochs)))
    parameters = [each for change in student.changes.values() for each in change.parameters()]
    optimiser, losses = Muon(parameters), []
    for step, batch in enumerate(batches, 1):
        loss = loss_of(student, batch, true_share)
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(parameters, 1.0)
        optimiser.param_groups[0]["lr"] = rate * rate_share(progress=(step - 1) / len(batches))
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        if step % 50 == 0:
            print(f"step {step} of {len(batches)}: loss {np.mean(losses[-50:]):.4f}", flush=True)


def load_examples(folders: list[Path]) -> list[Example]:
    files = sorted(path for folder in folders for path in folder.glob("*.pt"))
    return [Example(**fields) for path in files for fields in torch.load(path)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the model folder")
    parser.add_argument("examples", type=Path, nargs="+", help="folders that `decoder_examples` wrote")
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--rate", type=float, default=6e-4)
    parser.add_argument("--true-share", type=float, default=0.9, help="the rest of a target is Whisper's own choices")
    parser.add_argument("--strength", type=float, default=0.7, help="the share of the changes to keep")
    parser.add_argument("--model", default="en-small", help="the model whose decoder to use")
    parser.add_argument("--start-from", type=Path, help="a model folder whose changes to go on from")
    args = parser.parse_args()

    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    student = Student(whisper_decoder(args.model))
    if args.start_from:
        student.start_from(map_archive(args.start_from / f"{LORA}.npz"), args.strength)
    train(student, load_examples(args.examples), args.epochs, args.rate, args.true_share)
    write_archive(args.folder / f"{LORA}.npz", student.export(args.strength))
    note_part(args.folder, LORA)


if __name__ == "__main__":
    main()
