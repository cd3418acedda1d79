"""Muon for the hidden matrices, and AdamW for the rest."""

from collections.abc import Iterable
from typing import Any

import torch

_MOMENTUM = 0.95
_WEIGHT_DECAY = 0.1
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ITERATIONS = 5
_FIRST_RATE_SHARE = 0.05
_WARM_UP_SHARE = 0.03
_DECAY_SHARE = 0.7  # The rate falls to zero over this last part of the run.


def rate_share(progress: float) -> float:
    """The share of the highest learning rate, when so much of a run is done."""
    return min(_FIRST_RATE_SHARE + progress / _WARM_UP_SHARE, 1, (1 - progress) / _DECAY_SHARE)


def _orthogonalise(matrix: torch.Tensor) -> torch.Tensor:
    if len(matrix) > len(matrix.T):
        return _orthogonalise(matrix.T).T
    linear, cubic, quintic = _NEWTON_SCHULZ
    x: torch.Tensor = matrix / (matrix.norm() + 1e-12)
    for _ in range(_ITERATIONS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), x, beta=linear)
    return x


class Muon(torch.optim.Optimizer):
    """In float32: PyTorch's own works in bfloat16, which most CPUs emulate slowly."""

    def __init__(self, matrices: Iterable[torch.Tensor]) -> None:
        super().__init__(matrices, {"lr": 0.0})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for matrix in group["params"]:
                velocity = self.state[matrix].setdefault("velocity", torch.zeros_like(matrix))
                velocity.mul_(_MOMENTUM).add_(matrix.grad)
                update = _orthogonalise(matrix.grad.add(velocity, alpha=_MOMENTUM))
                like_adam = 0.2 * max(matrix.shape) ** 0.5  # So that one learning rate serves both.
                matrix.mul_(1 - group["lr"] * _WEIGHT_DECAY).sub_(update, alpha=group["lr"] * like_adam)


def optimisers(
    parameters: list[torch.nn.Parameter], outputs: torch.Tensor | None = None
) -> list[torch.optim.Optimizer]:
    """`outputs` is the matrix that scores the classes, which is not a hidden one."""
    hidden = [each for each in parameters if each.ndim == 2 and each is not outputs]
    rest = [each for each in parameters if not any(each is matrix for matrix in hidden)]
    return [Muon(hidden), torch.optim.AdamW(rest, betas=(0.9, 0.98))]
