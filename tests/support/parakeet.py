"""A tiny Parakeet with random weights, in the files that transformers saves."""

import json
import string

import numpy as np

WIDTH, HIDDEN, HEADS, BLOCKS, BANDS, CHANNELS, PREDICTION = 256, 512, 2, 2, 32, 32, 64
DURATIONS = [0, 1, 2, 3, 4]
PIECES = [
    "<unk>",
    "\u2581the",
    "\u2581a",
    "ing",
    "\u2581\u0434\u0430",
    "\u2581",
    *string.ascii_letters,
    *".,\u0434\u03b1",
]
CONFIG = {
    "model_type": "parakeet_tdt",
    "blank_token_id": len(PIECES),
    "vocab_size": len(PIECES) + 1,
    "decoder_hidden_size": PREDICTION,
    "num_decoder_layers": 2,
    "durations": DURATIONS,
    "hidden_act": "relu",
    "encoder_config": {
        "attention_bias": True,
        "convolution_bias": True,
        "conv_kernel_size": 5,
        "hidden_act": "silu",
        "hidden_size": WIDTH,
        "intermediate_size": HIDDEN,
        "num_attention_heads": HEADS,
        "num_key_value_heads": HEADS,
        "num_hidden_layers": BLOCKS,
        "num_mel_bins": BANDS,
        "scale_input": True,
        "subsampling_conv_channels": CHANNELS,
        "subsampling_conv_kernel_size": 3,
        "subsampling_conv_stride": 2,
        "subsampling_factor": 8,
    },
}


def _layer_shapes():
    """Of those that have a weight and a bias."""
    shapes = {f"encoder.subsampling.layers.{number}": (CHANNELS, 1, 3, 3) for number in (0, 2, 5)}
    shapes |= {f"encoder.subsampling.layers.{number}": (CHANNELS, CHANNELS, 1, 1) for number in (3, 6)}
    shapes["encoder.subsampling.linear"] = (WIDTH, CHANNELS * BANDS // 8)
    in_block = {f"self_attn.{each}_proj": (WIDTH, WIDTH) for each in "qkvo"}
    in_block |= {f"norm_{each}": (WIDTH,) for each in ("feed_forward1", "self_att", "conv", "feed_forward2", "out")}
    for half in ("feed_forward1", "feed_forward2"):
        in_block |= {f"{half}.linear1": (HIDDEN, WIDTH), f"{half}.linear2": (WIDTH, HIDDEN)}
    in_block |= {"conv.pointwise_conv1": (2 * WIDTH, WIDTH, 1), "conv.pointwise_conv2": (WIDTH, WIDTH, 1)}
    in_block |= {"conv.depthwise_conv": (WIDTH, 1, 5), "conv.norm": (WIDTH,)}
    shapes |= {f"encoder.layers.{number}.{name}": shape for number in range(BLOCKS) for name, shape in in_block.items()}
    return shapes | {
        "encoder_projector": (PREDICTION, WIDTH),
        "decoder.decoder_projector": (PREDICTION, PREDICTION),
        "joint.head": (len(PIECES) + 1 + len(DURATIONS), PREDICTION),
    }


def random_tensors(seed=0):
    chance, tensors = np.random.default_rng(seed), {}

    def draw(*shape):
        return chance.normal(size=shape) / np.sqrt(np.prod(shape[1:]))

    for name, shape in _layer_shapes().items():
        tensors[f"{name}.weight"] = draw(*shape) if len(shape) > 1 else 1 + draw(*shape) / 5
        tensors[f"{name}.bias"] = draw(shape[0]) / 5
    tensors["encoder.subsampling.linear.weight"] /= np.sqrt(WIDTH)
    tensors["encoder.subsampling.linear.bias"] /= np.sqrt(WIDTH)
    for block in (f"encoder.layers.{number}" for number in range(BLOCKS)):
        tensors |= {f"{block}.self_attn.bias_{each}": chance.normal(size=(HEADS, WIDTH // HEADS)) for each in "uv"}
        tensors[f"{block}.self_attn.relative_k_proj.weight"] = draw(WIDTH, WIDTH)
        tensors[f"{block}.conv.norm.running_mean"] = draw(WIDTH) / 5
        tensors[f"{block}.conv.norm.running_var"] = chance.uniform(0.5, 2, WIDTH)
    for name in ("ih_l0", "hh_l0", "ih_l1", "hh_l1"):
        tensors[f"decoder.lstm.weight_{name}"] = 2 * draw(4 * PREDICTION, PREDICTION)
        tensors[f"decoder.lstm.bias_{name}"] = draw(4 * PREDICTION) / 5
    tensors["decoder.embedding.weight"] = chance.normal(size=(len(PIECES) + 1, PREDICTION))
    tensors["joint.head.weight"] *= 8
    return {name: tensor.astype("<f4") for name, tensor in sorted(tensors.items())}


def write_parakeet(folder, tensors=None):
    index, contents = {}, bytearray()
    for name, tensor in (tensors or random_tensors()).items():
        offsets = [len(contents), len(contents) + tensor.nbytes]
        index[name] = {"dtype": "F32", "shape": tensor.shape, "data_offsets": offsets}
        contents += tensor.tobytes()
    header = json.dumps(index).encode()
    folder.mkdir(exist_ok=True)
    (folder / "model.safetensors").write_bytes(len(header).to_bytes(8, "little") + header + contents)
    (folder / "config.json").write_text(json.dumps(CONFIG))
    vocabulary = {piece: number for number, piece in enumerate(PIECES)}
    (folder / "tokenizer.json").write_text(json.dumps({"model": {"vocab": vocabulary}}))
    return folder
