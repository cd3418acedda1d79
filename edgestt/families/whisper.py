"""Turn Whisper's float weights into int8 networks, one tensor at a time."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from edgestt.families.safetensors import Tensors
from edgestt.features.logmel import PATCH_WIDTH
from edgestt.network.layers import Attention, Dense, Layer, Matrix, Norm, Positions, Regroup, Residual
from edgestt.network.network import Network

_HEAD_WIDTH = 64  # In every size of Whisper.


def _dense(tensors: Tensors, name: str, shift: np.ndarray | None = None, gain: float = 1.0) -> Dense:
    """`gain * layer(x + shift)`: the shift is a layer norm's, moved into the bias."""
    weights = tensors.read(f"{name}.weight")
    if weights.ndim == 3:  # A convolution's [out, in, tap], to be read tap by tap.
        weights = weights.transpose(0, 2, 1).reshape(len(weights), -1)
    bias = tensors.read(f"{name}.bias") if f"{name}.bias" in tensors else np.zeros(len(weights))
    if shift is not None:
        bias = bias + (weights * shift).sum(axis=1, dtype=np.float64)
    return Dense(Matrix.quantise(weights * gain), (bias * gain).astype(np.float32))


def _norm(tensors: Tensors, name: str) -> Norm:
    return Norm(gain=tensors.read(f"{name}.weight"), shift=tensors.read(f"{name}.bias"))


def _without_shift(norm: Norm) -> Norm:
    return replace(norm, shift=np.zeros_like(norm.shift))


def _attention_block(tensors: Tensors, block: str, causal: bool) -> Residual:
    norm = _norm(tensors, f"{block}.self_attn_layer_norm")
    attention = Attention(
        query=_dense(tensors, f"{block}.self_attn.q_proj", norm.shift, gain=_HEAD_WIDTH**-0.5),
        key=_dense(tensors, f"{block}.self_attn.k_proj", norm.shift),
        value=_dense(tensors, f"{block}.self_attn.v_proj", norm.shift),
        output=_dense(tensors, f"{block}.self_attn.out_proj"),
        heads=len(norm.gain) // _HEAD_WIDTH,
        causal=causal,
    )
    return Residual((_without_shift(norm), attention))


def _feed_forward_block(tensors: Tensors, block: str) -> Residual:
    norm = _norm(tensors, f"{block}.final_layer_norm")
    widening = replace(_dense(tensors, f"{block}.fc1", norm.shift), gelu=True)
    return Residual((_without_shift(norm), widening, _dense(tensors, f"{block}.fc2")))


def _blocks(tensors: Tensors, half: str) -> Iterator[str]:
    names = (f"model.{half}.layers.{number}" for number in itertools.count())
    return itertools.takewhile(lambda block: f"{block}.fc1.weight" in tensors, names)


def encoder_network(tensors: Tensors) -> Network:
    """It reads the patches of features/logmel.py, so each convolution is a dense layer."""
    layers: list[Layer] = []
    for name in ("conv1", "conv2"):
        convolution = replace(_dense(tensors, f"model.encoder.{name}"), gelu=True)
        layers += [Regroup(convolution.matrix.inputs), convolution]
    layers.append(Positions(tensors.read("model.encoder.embed_positions.weight")))
    for block in _blocks(tensors, "encoder"):
        layers += [_attention_block(tensors, block, causal=False), _feed_forward_block(tensors, block)]
    layers.append(_norm(tensors, "model.encoder.layer_norm"))
    return Network(PATCH_WIDTH, tuple(layers), source=tensors.path)
