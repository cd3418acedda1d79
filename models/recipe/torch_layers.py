"""The product's layers in PyTorch, with their weights frozen."""

import functools
from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from edgestt.network.layers import (
    NORM_EPSILON,
    Attention,
    AveragePairs,
    Dense,
    Layer,
    Norm,
    Positions,
    Regroup,
    Residual,
)


class TorchLayers:
    """They read [example, row, width]. The caller sets each row's position, and the mask of what it attends to."""

    positions: torch.Tensor
    mask: torch.Tensor

    def __init__(self, device: str) -> None:
        self._device = device
        self._weights = functools.cache(self._upload)

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.tensor(array, device=self._device)

    def _upload(self, layer: Dense | Norm | Positions) -> list[torch.Tensor]:
        match layer:
            case Dense():
                return [self.tensor(layer.matrix.floats()), self.tensor(layer.bias)]
            case Norm():
                return [self.tensor(layer.gain), self.tensor(layer.shift)]
            case Positions():
                return [self.tensor(layer.table)]

    def run(self, layers: Sequence[Layer], x: torch.Tensor) -> torch.Tensor:
        for layer in layers:
            match layer:
                case Dense():
                    x = self._product(layer, x)
                    if layer.gelu:
                        x = functional.gelu(x, approximate="tanh")
                case Norm():
                    gain, shift = self._weights(layer)
                    x = functional.layer_norm(x, gain.shape, gain, shift, NORM_EPSILON)
                case Attention():
                    x = self._attention(layer, x)
                case Positions():
                    x = x + self._weights(layer)[0][self.positions]
                case Regroup():
                    x = x.reshape(len(x), -1, layer.width)
                case AveragePairs():
                    x = (x[:, 0::2] + x[:, 1::2]) / 2
                    self.mask = self.mask[..., ::2, ::2].contiguous()
                case Residual():
                    x = x + self.run(layer.layers, x)
                case _:
                    raise SystemExit(f"the recipe cannot run an encoder with a {type(layer).__name__} layer")
        return x

    def _product(self, layer: Dense, x: torch.Tensor) -> torch.Tensor:
        return functional.linear(x, *self._weights(layer))

    def _attention(self, layer: Attention, x: torch.Tensor) -> torch.Tensor:
        query, key, value = (
            self.run([part], x).view(*x.shape[:2], layer.heads, -1).transpose(1, 2)
            for part in (layer.query, layer.key, layer.value)
        )
        mixed = functional.scaled_dot_product_attention(query, key, value, attn_mask=self.mask, scale=1.0)
        return self.run([layer.output], mixed.transpose(1, 2).flatten(2))
