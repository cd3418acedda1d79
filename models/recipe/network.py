"""The acoustic LSTM in PyTorch, and its conversion to and from the product's layers."""

from pathlib import Path

import numpy as np
import torch
from torch import nn

from edgestt.families.load import load_model
from edgestt.families.model import TwoPassModel
from edgestt.features.windows import BLOCKS_PER_STEP
from edgestt.network.layers import GATES, Dense, Layer, Lstm, Matrix, matrices
from models.recipe.design import (
    BLANK,
    LOG_PRIORS,
    LSTM_LAYERS,
    OFFSETS,
    PRIOR_POWER,
    RELU_CAP,
)

_DROPOUT = 0.15
_DROPPED_CHANNELS = 0.1
_MASKS_PER_FRAME = 0.025
_MASK_FRAMES = 3
_PRIOR_SHIFT = np.tile(np.array(LOG_PRIORS, np.float32) * -PRIOR_POWER, BLOCKS_PER_STEP)


def without_priors(log_probs: torch.Tensor) -> torch.Tensor:
    """As the exported network gives them."""
    return (log_probs + torch.tensor(_PRIOR_SHIFT[: BLANK + 1], device=log_probs.device)).log_softmax(-1)


def _swap_gates(rows: np.ndarray) -> np.ndarray:
    """PyTorch has the forget gate before the candidate; the product has it after."""
    return rows.reshape(GATES, -1)[[0, 2, 1, 3]].reshape(rows.shape)


def _masked(frames: torch.Tensor) -> torch.Tensor:
    """Each example loses some of its channels, and some short runs of frames."""
    channels = nn.functional.dropout(torch.ones_like(frames[:, :1]), _DROPPED_CHANNELS)
    middles = (torch.rand_like(frames[:, :, 0]) < _MASKS_PER_FRAME).float()
    masks = nn.functional.max_pool1d(middles, _MASK_FRAMES, stride=1, padding=_MASK_FRAMES // 2)
    return frames * channels * (1 - masks[..., None])


class Network(nn.Module):
    mean: torch.Tensor
    deviation: torch.Tensor

    def __init__(self, encoder_width: int, lstm_width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(encoder_width))
        self.register_buffer("deviation", torch.ones(encoder_width))
        self.first = nn.Linear(len(OFFSETS) * encoder_width, lstm_width)
        self.lstms = nn.ModuleList(nn.LSTM(lstm_width, lstm_width) for _ in range(LSTM_LAYERS))
        self.last = nn.Linear(lstm_width, BLOCKS_PER_STEP * (BLANK + 1))
        self.dropout = nn.Dropout(_DROPOUT)

    def forward(self, frames: torch.Tensor, step_frames: np.ndarray) -> torch.Tensor:
        """From encoder frames [example, frame, width] to log-probabilities [frame, example, label]."""
        frames = (frames - self.mean) / self.deviation
        if self.training:
            frames = _masked(frames)
        examples = torch.arange(len(frames), device=frames.device)[:, None]
        inputs = frames[examples, torch.tensor(step_frames.T[..., None] + OFFSETS, device=frames.device)].flatten(2)
        x = self.dropout(self.first(inputs).clamp(0, RELU_CAP))
        for lstm in self.lstms:
            x = x + self.dropout(lstm(x)[0])
        scores: torch.Tensor = self.last(x).unflatten(2, (BLOCKS_PER_STEP, BLANK + 1))
        return scores.transpose(1, 2).flatten(0, 1).log_softmax(2)

    def export(self) -> list[Layer]:
        state = {name: value.numpy() for name, value in self.state_dict().items()}
        layers: list[Layer] = [Dense(Matrix.quantise(state["first.weight"]), state["first.bias"], RELU_CAP)]
        for index in range(LSTM_LAYERS):
            halves = [Matrix.quantise(_swap_gates(state[f"lstms.{index}.weight_{half}_l0"])) for half in ("ih", "hh")]
            bias = state[f"lstms.{index}.bias_ih_l0"] + state[f"lstms.{index}.bias_hh_l0"]
            layers.append(Lstm(halves[0], halves[1], _swap_gates(bias), residual=True))
        return [*layers, Dense(Matrix.quantise(state["last.weight"]), state["last.bias"] + _PRIOR_SHIFT, None)]

    @classmethod
    def from_model(cls, exported: str | Path) -> "Network":
        """Take up the weights of an exported model."""
        model = load_model(exported)
        assert isinstance(model, TwoPassModel)
        first, last = model.acoustic.each(Dense)
        state = {"mean": model.features.steps.mean, "deviation": model.features.steps.deviation}
        for name, layer in (("first", first), ("last", last)):
            state |= {f"{name}.weight": layer.matrix.floats(), f"{name}.bias": layer.bias}
        state["last.bias"] = state["last.bias"] - _PRIOR_SHIFT
        for index, lstm in enumerate(model.acoustic.each(Lstm)):
            for half, matrix in zip(("ih", "hh"), matrices(lstm), strict=True):
                state[f"lstms.{index}.weight_{half}_l0"] = _swap_gates(matrix.floats())
                state[f"lstms.{index}.bias_{half}_l0"] = _swap_gates(lstm.bias) / 2
        return cls.from_state({name: torch.tensor(value) for name, value in state.items()})

    @classmethod
    def from_state(cls, state: dict[str, torch.Tensor]) -> "Network":
        network = cls(encoder_width=len(state["mean"]), lstm_width=len(state["first.bias"]))
        network.load_state_dict(state)
        return network
