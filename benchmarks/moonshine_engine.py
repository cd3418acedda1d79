"""Moonshine tiny in onnxruntime, decoded greedily, from the weights in PyPI's `moonshine-voice==0.0.59`."""

from pathlib import Path

import numpy as np
import onnxruntime

from benchmarks.contest import RATE

_START, _END = 1, 2
_TOKENS_PER_SECOND = 6.5  # Its makers' limit, against loops.
_CACHE_SHAPE = (1, 8, 0, 36)


def _pieces(path: Path) -> list[bytes]:
    """Each follows a byte that gives its length."""
    data, at, pieces = path.read_bytes(), 0, []
    while at < len(data):
        pieces.append(data[at + 1 : at + 1 + data[at]])
        at += 1 + data[at]
    return pieces


class Moonshine:
    def __init__(self, folder: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._encoder = onnxruntime.InferenceSession(folder / "encoder_model.ort", options)
        self._decoder = onnxruntime.InferenceSession(folder / "decoder_model_merged.ort", options)
        self._cache_names = [each.name for each in self._decoder.get_inputs() if each.name.startswith("past")]
        self._pieces = _pieces(folder / "tokenizer.bin")

    def __call__(self, samples: np.ndarray) -> str:
        mask = np.ones((1, len(samples)), np.int64)
        (frames,) = self._encoder.run(None, {"input_values": samples[None] / np.float32(32768), "attention_mask": mask})
        inputs: dict[str, np.ndarray] = {name: np.zeros(_CACHE_SHAPE, np.float32) for name in self._cache_names}
        inputs |= {"encoder_hidden_states": frames, "encoder_attention_mask": mask}
        tokens = [_START]
        while tokens[-1] != _END and len(tokens) <= 1 + _TOKENS_PER_SECOND * len(samples) / RATE:
            is_first = len(tokens) == 1
            inputs |= {"input_ids": np.array([tokens[-1:]]), "use_cache_branch": np.array([not is_first])}
            logits, *caches = self._decoder.run(None, inputs)
            for name, cache in zip(self._cache_names, caches, strict=True):
                if is_first or "decoder" in name:
                    inputs[name] = cache
            tokens.append(int(logits[0, -1].argmax()))
        text = b"".join(self._pieces[token] for token in tokens if token > _END)
        return text.decode(errors="replace").replace("\u2581", " ")
