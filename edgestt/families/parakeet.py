"""Parakeet's networks, from its tensors as transformers names them: a FastConformer, and a transducer."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from edgestt.delegates.native.weights import fits_four_bit_kernels
from edgestt.families.safetensors import Tensors
from edgestt.network.layers import (
    GATES,
    NO_CAP,
    NORM_EPSILON,
    Attention,
    Convolution,
    Dense,
    FourBitMatrix,
    Glu,
    Layer,
    Lstm,
    Matrix,
    Norm,
    Regroup,
    RelativePositions,
    Residual,
)
from edgestt.network.network import Network

MOST_FRAMES = 250  # The relative positions are projected for so many. Each frame more takes 0.2 MB.
_HALF_STEP = 0.5
_OUR_GATES = [0, 2, 1, 3]  # PyTorch has the forget gate before the candidate.


@dataclass(frozen=True)
class Parakeet:
    """`config` is its config.json. Each method reads only the tensors whose names begin as `prefixes` says."""

    tensors: Tensors
    config: dict[str, Any]

    def part(self, name: str) -> Network:
        kind, _, number = name.partition("-")
        inputs, layers = self._block(int(number)) if number else getattr(self, f"_{kind}")()
        return Network(inputs, tuple(layers), self.tensors.path)

    def _subsampling(self) -> tuple[int, list[Layer]]:
        """Each of its stages halves the frames and the bands."""
        config = self.config["encoder_config"]
        name, bands, factor = "encoder.subsampling", config["num_mel_bins"], config["subsampling_factor"]
        layers: list[Layer] = [Regroup(1), replace(self._halving(f"{name}.layers.0", bands), cap=NO_CAP)]
        for stage in range(1, round(math.log2(factor))):
            layers.append(self._halving(f"{name}.layers.{3 * stage - 1}", bands >> stage))
            layers.append(replace(self._dense(f"{name}.layers.{3 * stage}"), cap=NO_CAP))
        gain = math.sqrt(config["hidden_size"]) if config["scale_input"] else 1
        by_channel = self.tensors.read(f"{name}.linear.weight").reshape(config["hidden_size"], -1, bands // factor)
        matrix = Matrix.quantise(gain * by_channel.swapaxes(1, 2).reshape(len(by_channel), -1))
        return factor * bands, [*layers, Regroup(matrix.inputs), Dense(matrix, gain * self._bias(f"{name}.linear"))]

    def _halving(self, name: str, bands: int) -> Convolution:
        weights = self.tensors.read(f"{name}.weight")[:, 0].transpose(1, 2, 0)
        return Convolution(weights, self._bias(name), bands, stride=2)

    def _block(self, number: int) -> tuple[int, list[Layer]]:
        name = f"encoder.layers.{number}"
        return self.config["encoder_config"]["hidden_size"], [
            self._feed_forward(name, "feed_forward1"),
            Residual((self._norm(f"{name}.norm_self_att"), self._attention(f"{name}.self_attn"))),
            Residual((self._norm(f"{name}.norm_conv"), *self._convolution(f"{name}.conv"))),
            self._feed_forward(name, "feed_forward2"),
            self._norm(f"{name}.norm_out"),
        ]

    def _feed_forward(self, block: str, name: str) -> Residual:
        first = replace(self._four_bit(f"{block}.{name}.linear1"), silu=True)
        second = self._four_bit(f"{block}.{name}.linear2", gain=_HALF_STEP)
        return Residual((self._norm(f"{block}.norm_{name}"), first, second))

    def _attention(self, name: str) -> Attention:
        """The queries take the bias for content. The other bias then adds one number for each distance."""
        for_content, for_positions = (self.tensors.read(f"{name}.bias_{each}") for each in "uv")
        heads, head_width = for_content.shape
        gain = head_width**-0.5
        query = self._four_bit(f"{name}.q_proj", gain)
        projected = _sinusoids(heads * head_width) @ self.tensors.read(f"{name}.relative_k_proj.weight").T
        keys = projected.reshape(-1, heads, head_width).swapaxes(0, 1)
        return Attention(
            query=replace(query, bias=query.bias + gain * for_content.ravel()),
            key=self._four_bit(f"{name}.k_proj"),
            value=self._four_bit(f"{name}.v_proj"),
            output=self._four_bit(f"{name}.o_proj"),
            heads=heads,
            relative=RelativePositions(keys, gain * np.einsum("hdw,hw->hd", keys, for_positions - for_content)),
        )

    def _convolution(self, name: str) -> list[Layer]:
        """The batch norm is folded into the depthwise weights."""
        gain, shift, mean, variance = (
            self.tensors.read(f"{name}.norm.{each}") for each in ("weight", "bias", "running_mean", "running_var")
        )
        gain = gain / np.sqrt(variance + NORM_EPSILON)
        weights = self.tensors.read(f"{name}.depthwise_conv.weight").T * gain
        depthwise = Convolution(weights, (self._bias(f"{name}.depthwise_conv") - mean) * gain + shift, silu=True)
        return [self._four_bit(f"{name}.pointwise_conv1"), Glu(), depthwise, self._four_bit(f"{name}.pointwise_conv2")]

    def _projection(self) -> tuple[int, list[Layer]]:
        return _alone(self._dense("encoder_projector"))

    def _embeddings(self) -> tuple[int, list[Layer]]:
        return _alone(self._dense("decoder.embedding"))

    def _joint(self) -> tuple[int, list[Layer]]:
        return _alone(self._dense("joint.head"))

    def _prediction(self) -> tuple[int, list[Layer]]:
        def gates(name: str) -> np.ndarray:
            tensor = self.tensors.read(f"decoder.lstm.{name}")
            return np.concatenate([np.split(tensor, GATES)[gate] for gate in _OUR_GATES])

        lstms = [
            Lstm(
                matrix=Matrix.quantise(gates(f"weight_ih_l{number}")),
                recurrent=Matrix.quantise(gates(f"weight_hh_l{number}")),
                bias=gates(f"bias_ih_l{number}") + gates(f"bias_hh_l{number}"),
                residual=False,
            )
            for number in range(self.config["num_decoder_layers"])
        ]
        return lstms[0].matrix.inputs, [*lstms, self._dense("decoder.decoder_projector")]

    def _norm(self, name: str) -> Norm:
        return Norm(self.tensors.read(f"{name}.weight"), self._bias(name))

    def _dense(self, name: str, gain: float = 1, kind: type[Matrix] = Matrix) -> Dense:
        weights = self.tensors.read(f"{name}.weight")
        matrix = kind.quantise(weights.reshape(weights.shape[:2]))
        scaled = replace(matrix, scales=gain * matrix.scales)
        return Dense(scaled, gain * self._bias(name))

    def _four_bit(self, name: str, gain: float = 1) -> Dense:
        """In eight bits, if its sizes do not suit the kernels."""
        outputs, inputs, *_ = self.tensors.shape(f"{name}.weight")
        return self._dense(name, gain, FourBitMatrix if fits_four_bit_kernels(outputs, inputs) else Matrix)

    def _bias(self, name: str) -> np.ndarray:
        if f"{name}.bias" in self.tensors:
            return self.tensors.read(f"{name}.bias")
        return np.zeros(self.tensors.shape(f"{name}.weight")[0], np.float32)


def prefixes(config: dict[str, Any]) -> dict[str, tuple[str, ...]]:
    """Each part's name, with the beginnings of its tensors' names."""
    blocks = range(config["encoder_config"]["num_hidden_layers"])
    return {
        "subsampling": ("encoder.subsampling.",),
        **{f"encoder-{number}": (f"encoder.layers.{number}.",) for number in blocks},
        "projection": ("encoder_projector.",),
        "embeddings": ("decoder.embedding.",),
        "prediction": ("decoder.lstm.", "decoder.decoder_projector."),
        "joint": ("joint.",),
    }


def _alone(layer: Dense) -> tuple[int, list[Layer]]:
    return layer.matrix.inputs, [layer]


def _sinusoids(width: int) -> np.ndarray:
    """For each distance, from the farthest earlier row to the farthest later one."""
    angles = np.outer(np.arange(MOST_FRAMES - 1, -MOST_FRAMES, -1), 10_000.0 ** (-np.arange(0, width, 2) / width))
    return np.stack([np.sin(angles), np.cos(angles)], axis=2).reshape(len(angles), width).astype(np.float32)
