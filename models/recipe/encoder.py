"""The product's encoder, which training leaves as it is."""

from dataclasses import replace
from pathlib import Path
from typing import Protocol

import numpy as np
import torch

from edgestt.delegates import start_program
from edgestt.delegates.base import DelegateOptions
from edgestt.families import parts
from edgestt.families.load import load_model
from edgestt.families.model import Decoder, TwoPassModel
from edgestt.features.logmel import BLOCK_SAMPLES, PATCH
from edgestt.features.windows import SHORTEST_WINDOW
from edgestt.network.network import Network
from models.recipe.design import STRIDE
from models.recipe.examples import ROW, Batch
from models.recipe.torch_layers import TorchLayers

_CLOSING_SILENCE_SAMPLES = 10 * BLOCK_SAMPLES


def padded(samples: np.ndarray) -> np.ndarray:
    """As the product pads speech that it encodes alone."""
    length = max(len(samples) + _CLOSING_SILENCE_SAMPLES, SHORTEST_WINDOW * BLOCK_SAMPLES)
    length += -length % (STRIDE * BLOCK_SAMPLES)
    return np.pad(samples, (0, length - len(samples))).astype(np.float32)


def _visible(rows: dict[str, torch.Tensor]) -> torch.Tensor:
    """[example, 1, query, key]"""
    slots = rows["slot"][:, None]
    is_cached = (rows["first_slot"][..., None] <= slots) & (slots < rows["slot_stop"][..., None])
    return (is_cached | (rows["window"][..., None] == rows["window"][:, None]))[:, None]


class FrozenEncoder(Protocol):
    device: torch.device

    def __call__(self, batch: Batch) -> torch.Tensor:
        """Return frames [example, frame, width]."""


def load_encoder(model: str | Path) -> Network:
    loaded = load_model(model)
    if not isinstance(loaded, TwoPassModel):
        raise SystemExit(f"{model} has no LSTM over an encoder")
    return loaded.features.load_encoder()


def whisper_encoder(model: str | Path) -> Network:
    """As it is stored, with no averaging and no adapters."""
    return parts.load_network(load_encoder(model).source.parent, "encoder")


def whisper_decoder(model: str | Path) -> Decoder:
    """As it is stored beside the encoder, with no fine-tuning."""
    return parts.load_decoder(load_encoder(model).source.parent)


def frozen_encoder(model: str | Path, device: str) -> FrozenEncoder:
    network = load_encoder(model)
    return NativeEncoder(network) if device == "cpu" else TorchEncoder(network, device)


class NativeEncoder:
    """The product's own kernels, a window at a time. On a CPU they are several times as fast as PyTorch's."""

    device = torch.device("cpu")

    def __init__(self, network: Network) -> None:
        self._network = network
        self._program = start_program("native", network, DelegateOptions(threads=torch.get_num_threads()))

    def __call__(self, batch: Batch) -> torch.Tensor:
        examples = [torch.tensor(self._frames(*each)) for each in zip(batch.spectra, batch.rows, strict=True)]
        return torch.nn.utils.rnn.pad_sequence(examples, batch_first=True)

    def _frames(self, spectra: np.ndarray, rows: np.ndarray) -> np.ndarray:
        frames, first_slot = [], 0
        for number in range(rows["window"].max() + 1):
            window = rows[rows["window"] == number]
            head = window[0]
            if not head["position"]:
                state = self._network.initial_state(use_cache=True)
            else:
                kept = state.keeping(head["first_slot"] - first_slot, head["slot_stop"] - first_slot)
                state = replace(kept, position=int(head["position"]))
            patches = spectra[window["spectrum"][:, None] + PATCH].reshape(len(window), -1)
            output = self._program.run(patches, state)
            state, first_slot = output.state, head["first_slot"]
            frames.append(output.values)
        return np.concatenate(frames)


class TorchEncoder:
    """A whole batch at once, for a GPU."""

    def __init__(self, network: Network, device: str) -> None:
        self._network = network
        self._layers = TorchLayers(device)
        self.device = torch.device(device)

    @torch.no_grad()
    def __call__(self, batch: Batch) -> torch.Tensor:
        rows = {name: self._layers.tensor(batch.rows[name].copy()) for name in ROW.names or ()}
        spectra = self._layers.tensor(batch.spectra).float()
        examples = torch.arange(len(spectra), device=self.device)[:, None, None]
        patches = spectra[examples, rows["spectrum"][..., None] + self._layers.tensor(PATCH)].flatten(2)
        self._layers.positions, self._layers.mask = rows["position"], _visible(rows)
        with torch.autocast(self.device.type, torch.float16, enabled=self.device.type == "cuda"):
            return self._layers.run(self._network.layers, patches).float()
