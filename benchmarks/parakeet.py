"""Our whole path with Parakeet beside onnxruntime's int8 encoder alone, on one core, taking turns at each clip."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from benchmarks.contest import RATE, pcm
from edgestt import Recognizer
from edgestt.evaluate.manifest import read_manifest
from edgestt.features.normalised_mel import normalised_mel
from edgestt.output.console import table
from edgestt.system import host

_BANDS = 128


def export(source: str, target: Path) -> None:
    """As onnx-asr's and sherpa-onnx's int8 files, but with the pointwise convolutions as products, which is faster."""
    import torch
    from onnxruntime.quantization import QuantType, quantize_dynamic
    from transformers import ParakeetForTDT

    def as_product(convolution: Any) -> Callable[[torch.Tensor], torch.Tensor]:
        weights = convolution.weight.detach()[:, :, 0].T.contiguous()
        return lambda x: (x.transpose(1, 2) @ weights).transpose(1, 2)

    encoder: Any = ParakeetForTDT.from_pretrained(source, attn_implementation="eager").encoder
    for layer in encoder.layers:
        for convolution in (layer.conv.pointwise_conv1, layer.conv.pointwise_conv2):
            convolution.forward = as_product(convolution)
    with tempfile.TemporaryDirectory(dir=target.parent) as folder, torch.no_grad():
        floats, example = f"{folder}/floats.onnx", (torch.zeros(1, 64, _BANDS),)
        torch.onnx.export(encoder, example, floats, input_names=["x"], dynamic_axes={"x": {1: "time"}}, dynamo=False)
        del encoder
        quantize_dynamic(floats, target, op_types_to_quantize=["MatMul"], weight_type=QuantType.QInt8)


class OnnxEncoder:
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(path, options)

    def __call__(self, samples: np.ndarray) -> str:
        self._session.run(None, {"x": normalised_mel(samples / np.float32(32768), _BANDS)[None]})
        return ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("encoder", type=Path, help="an .onnx file; if it is missing, it is made with the `train` extra")
    parser.add_argument("sets", nargs="*", help="manifests; MANIFEST:TEXT takes only the clips whose path holds TEXT")
    parser.add_argument("--source", default="nvidia/parakeet-tdt-0.6b-v3", help="what to make it from")
    parser.add_argument("--most", type=int, default=30, help="clips of each set")
    args = parser.parse_args()

    if not args.encoder.exists():
        export(args.source, args.encoder)
    recognizer, rows, ratios = Recognizer("parakeet", threads=1), [["", "our RTF", "onnxruntime's RTF"]], []
    engines: list[Callable[[np.ndarray], object]] = [
        lambda samples: recognizer.transcribe(samples, sample_rate=RATE),
        OnnxEncoder(args.encoder),
    ]
    for manifest, _, named in (each.partition(":") for each in args.sets):
        entries = [entry for entry in read_manifest(Path(manifest)) if named in str(entry.path)]
        clips, seconds = [pcm(entry.path) for entry in entries[:: max(1, len(entries) // args.most)]], np.zeros(2)
        for number, samples in enumerate([clips[0], *clips]):
            for at, engine in enumerate(engines):
                started = time.perf_counter()
                engine(samples)
                seconds[at] += time.perf_counter() - started if number else 0
        rows.append([Path(manifest).parent.name, *(f"{each:.4f}" for each in seconds * RATE / sum(map(len, clips)))])
        ratios.append(seconds[1] / seconds[0])
    print(f"One core of {host.describe()}\n{table(rows)}")
    print(f"Our speed over onnxruntime's, as a geometric mean: {statistics.geometric_mean(ratios or [1]):.2f}")


if __name__ == "__main__":
    main()
