"""Turn Whisper's float weights into int8 networks, one tensor at a time."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from edgestt.families.model import Decoder
from edgestt.families.safetensors import Tensors
from edgestt.families.tail import KEPT_FRAMES, TAIL_STEP, padded_vowel
from edgestt.families.whisper_tokens import Vocabulary, whisper_tokens
from edgestt.features import logmel
from edgestt.network.layers import Attention, CrossAttention, Dense, Layer, Matrix, Norm, Positions, Regroup, Residual
from edgestt.network.network import Network
from edgestt.network.reference import run_reference
from edgestt.system.memory import release_pages, return_freed_memory

_HEAD_WIDTH = 64  # In every size of Whisper.
_ROWS_AT_ONCE = 2048
_EMBEDDINGS = "model.decoder.embed_tokens.weight"
_OUTPUT = "proj_out.weight"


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


def _cross_attention_block(tensors: Tensors, block: str) -> Residual:
    norm = _norm(tensors, f"{block}.encoder_attn_layer_norm")
    attention = CrossAttention(
        query=_dense(tensors, f"{block}.encoder_attn.q_proj", norm.shift, gain=_HEAD_WIDTH**-0.5),
        output=_dense(tensors, f"{block}.encoder_attn.out_proj"),
        heads=len(norm.gain) // _HEAD_WIDTH,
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
    return Network(logmel.PATCH_WIDTH, tuple(layers), source=tensors.path)


def _side_by_side(parts: list[Dense]) -> Dense:
    matrix = Matrix(
        weights=np.concatenate([part.matrix.weights for part in parts]),
        scales=np.concatenate([part.matrix.scales for part in parts]),
    )
    return Dense(matrix, np.concatenate([part.bias for part in parts]))


def _token_layer(tensors: Tensors, name: str, token_rows: list[range], shift: np.ndarray) -> Dense:
    """A matrix with a row for each token. It is too large to hold in floats."""
    parts = []
    for run in token_rows:
        for first in run[::_ROWS_AT_ONCE]:
            rows = tensors.read(name, first, min(_ROWS_AT_ONCE, run.stop - first))
            parts.append(Dense(Matrix.quantise(rows), bias=rows @ shift))
    return _side_by_side(parts)


def _is_tied(tensors: Tensors) -> bool:
    """Whether the output matrix is the table of embeddings. Some files hold a tied one twice."""
    if _OUTPUT not in tensors:
        return True
    output, embeddings = (tensors.read(name, most_rows=_ROWS_AT_ONCE) for name in (_OUTPUT, _EMBEDDINGS))
    return np.array_equal(output, embeddings)


def _tail(encoder: Network) -> np.ndarray:
    frames = run_reference(encoder, padded_vowel(encoder), encoder.initial_state()).values
    return np.array(frames[KEPT_FRAMES], np.float32)


def decoder_of(tensors: Tensors, vocabulary: Vocabulary, encoder: Network) -> Decoder:
    tokenizer, token_rows = whisper_tokens(vocabulary, count=tensors.shape(_EMBEDDINGS)[0])
    tail = _tail(encoder)
    release_pages(encoder.source)
    return_freed_memory()
    layers: list[Layer] = [Positions(tensors.read("model.decoder.embed_positions.weight"))]
    keys_values = []
    for block in _blocks(tensors, "decoder"):
        layers.append(_attention_block(tensors, block, causal=True))
        layers.append(_cross_attention_block(tensors, block))
        layers.append(_feed_forward_block(tensors, block))
        keys_values += [_dense(tensors, f"{block}.encoder_attn.{part}_proj") for part in "kv"]
    norm = _norm(tensors, "model.decoder.layer_norm")
    embeddings = _token_layer(tensors, _EMBEDDINGS, token_rows, norm.shift)
    output = embeddings if _is_tied(tensors) else _token_layer(tensors, _OUTPUT, token_rows, norm.shift)
    layers += [_without_shift(norm), output]
    return Decoder(
        network=Network(len(norm.gain), tuple(layers), source=tensors.path),
        context=Network(encoder.outputs, (_side_by_side(keys_values),), source=tensors.path),
        embeddings=embeddings.matrix,
        tail=tail,
        tail_step=TAIL_STEP,
        tokenizer=tokenizer,
    )
