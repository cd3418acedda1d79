"""Small random networks, and Coqui-shaped files made from them."""

import struct
from pathlib import Path

import numpy as np

from edgestt.network.layers import Attention, CrossAttention, Dense, Lstm, Matrix, Norm, Residual
from edgestt.network.network import Network
from edgestt.tflite.graph import Graph, Tensor
from edgestt.tflite.schema import STRING, Op
from edgestt.tflite.writer import serialise

LETTERS = " abcdefghijklmnopqrstuvwxyz'"
FEATURES = 19 * 26


def matrix(chance, outputs, inputs, largest=127, gain=2.0):
    """With `largest` at 7 it packs into four bits, with a few outliers."""
    weights = chance.integers(-largest, largest + 1, (outputs, inputs)).astype(np.int8)
    outliers = chance.integers(0, weights.size, weights.size // 1000)
    weights.flat[outliers] = chance.choice([-128, -9, 8, 127], len(outliers))
    return Matrix(weights, np.full(outputs, gain / largest / inputs**0.5, np.float32))


def dense(chance, outputs, inputs, cap=20.0, gain=2.0):
    return Dense(matrix(chance, outputs, inputs, gain=gain), chance.normal(0, 0.2, outputs).astype(np.float32), cap)


def lstm(chance, width, inputs, largest=7, residual=False):
    both = matrix(chance, 4 * width, inputs + width, largest)
    halves = (Matrix(part, both.scales) for part in np.split(both.weights, [inputs], axis=1))
    return Lstm(*halves, chance.normal(0, 0.2, 4 * width).astype(np.float32), residual)


def norm(chance, width):
    gain, shift = chance.normal([[1], [0]], 0.2, (2, width)).astype(np.float32)
    return Norm(gain, shift)


def attention_block(chance, width, heads, causal=False):
    parts = [dense(chance, width, width, None, gain=1) for _ in range(4)]
    return Residual((norm(chance, width), Attention(*parts, heads=heads, causal=causal)))


def context_block(chance, width, heads):
    parts = [dense(chance, width, width, None, gain=1) for _ in range(2)]
    return Residual((norm(chance, width), CrossAttention(*parts, heads=heads)))


def coqui_network(width=48):
    """It has no file, so it cannot be cached."""
    return Network(FEATURES, coqui_layers(width), source=Path())


def coqui_layers(width=48, labels=29, seed=0):
    chance = np.random.default_rng(seed)
    before = [dense(chance, width, FEATURES, gain=0.6), dense(chance, width, width), dense(chance, width, width)]
    return (*before, lstm(chance, width, width), dense(chance, width, width), dense(chance, labels, width, None, 30))


def _dense_graph(graph, x, layer):
    x = graph.linear(x, layer.matrix.weights, layer.matrix.scales, layer.bias)
    return graph.apply(Op.MINIMUM, graph.apply(Op.RELU, x), graph.floats(layer.cap)) if layer.cap else x


def _join(graph, parts, axis):
    shape = list(graph.tensors[parts[0]].shape)
    shape[axis] = sum(graph.tensors[part].shape[axis] for part in parts)
    return graph.apply(Op.CONCATENATION, *parts, shape=tuple(shape), options={0: axis})


def _alphabet(letters):
    labels = [letter.encode() for letter in letters]
    text = struct.pack("<H", len(labels))
    text += b"".join(struct.pack("<HH", index, len(label)) + label for index, label in enumerate(labels))
    return np.frombuffer(struct.pack("<3I", 1, 12, 12 + len(text)) + text, np.uint8)


def write_coqui_file(path, width=48, letters=LETTERS, rate=16_000, gate_order=(0, 1, 2, 3), steps=4):
    """Another `gate_order` makes a valid file whose layout edgestt does not know."""
    layers, graph = coqui_layers(width, len(letters) + 1), Graph()
    x = graph.reshape(graph.input("input_node", (1, steps, 19, 26)), (steps, FEATURES))
    cells, output = (graph.input(f"previous_state_{name}", (1, width)) for name in "ch")
    for layer in layers[:3]:
        x = _dense_graph(graph, x, layer)
    weights = graph.constant(
        np.hstack([layers[3].matrix.weights, layers[3].recurrent.weights]), layers[3].matrix.scales[:1]
    )
    outputs = []
    for row in graph.split(graph.reshape(x, (1, steps * width)), steps):
        gates = graph.split(graph.product(_join(graph, [row, output], 1), weights, graph.floats(layers[3].bias)), 4)
        i, j, f, o = (graph.apply(Op.TANH if n == 1 else Op.LOGISTIC, gates[at]) for n, at in enumerate(gate_order))
        cells = graph.apply(Op.ADD, graph.apply(Op.MUL, f, cells), graph.apply(Op.MUL, i, j))
        outputs.append(output := graph.apply(Op.MUL, o, graph.apply(Op.TANH, cells)))
    x = _dense_graph(graph, _dense_graph(graph, _join(graph, outputs, 0), layers[4]), layers[5])

    results = {"logits": graph.apply(Op.SOFTMAX, x, options={0: 1.0}), "new_state_c": cells, "new_state_h": output}
    for name, value in {"sample_rate": rate, "feature_win_len": 32, "feature_win_step": 20}.items():
        results[f"metadata_{name}"] = graph.ints([value])
    results["metadata_alphabet"] = graph.add(Tensor("", (1,), STRING, _alphabet(letters)))
    for name, index in results.items():
        graph.tensors[index].name = name
    graph.outputs = list(results.values())
    path.write_bytes(serialise(graph))
    return path
