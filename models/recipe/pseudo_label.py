"""Before `finetune`: write a manifest for untranscribed speech, model-labelled by NVIDIA's Parakeet.

It mishears far less than `en-small`, and writes capitals and punctuation, which the decoder must not unlearn.
"""

import argparse
import random
from pathlib import Path

import torch
from torch import nn
from torch.ao.quantization import per_channel_dynamic_qconfig, quantize_dynamic
from transformers import AutoModelForTDT, ParakeetProcessor

from edgestt.features.logmel import SAMPLE_RATE
from models.recipe.augment import load, trim
from models.recipe.corpora import Clip, audio_files, read_manifest, write_manifest

_TEACHER = "nvidia/parakeet-tdt-0.6b-v3"
_CLIPS_PER_SAVE = 120
_BATCH_CLIPS = 8


class _PointwiseConvolution(nn.Module):
    """As a linear layer, since PyTorch has fast int8 kernels only for those."""

    def __init__(self, convolution: nn.Conv1d) -> None:
        super().__init__()
        self.linear = nn.Linear(convolution.in_channels, convolution.out_channels, bias=False)
        self.linear.weight = nn.Parameter(convolution.weight.squeeze(-1))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        rows: torch.Tensor = self.linear(x.transpose(1, 2))
        return rows.transpose(1, 2)


class Teacher:
    def __init__(self) -> None:
        model = AutoModelForTDT.from_pretrained(_TEACHER).eval()
        for block in model.encoder.layers:
            block.conv.pointwise_conv1 = _PointwiseConvolution(block.conv.pointwise_conv1)
            block.conv.pointwise_conv2 = _PointwiseConvolution(block.conv.pointwise_conv2)
        int8_layers = {nn.Linear: per_channel_dynamic_qconfig}
        self._model = quantize_dynamic(model, int8_layers, inplace=True)  # type: ignore[no-untyped-call]
        self._processor = ParakeetProcessor.from_pretrained(_TEACHER)

    @torch.inference_mode()
    def label(self, paths: list[Path]) -> list[Clip]:
        speech = {path: trim(load(path), decibels=33, margin=10) for path in paths}
        by_length = sorted(paths, key=lambda path: len(speech[path]))
        clips = []
        for start in range(0, len(paths), _BATCH_CLIPS):
            batch = by_length[start : start + _BATCH_CLIPS]
            features = self._processor([speech[path] for path in batch], sampling_rate=SAMPLE_RATE)
            tokens = self._model.generate(**features, return_dict_in_generate=True).sequences
            sentences = self._processor.batch_decode(tokens, skip_special_tokens=True)  # type: ignore[no-untyped-call]
            clips += [Clip(path, sentence, speaker=path.name) for path, sentence in zip(batch, sentences, strict=True)]
        return clips


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path, help="where to write the labels; a second run adds to it")
    parser.add_argument("folder", type=Path, help="short clips")
    parser.add_argument("--skip", type=Path, nargs="+", default=[], help="manifests of clips that need no label")
    args = parser.parse_args()

    clips = list(read_manifest(args.manifest)) if args.manifest.exists() else []
    skipped = [clip for manifest in args.skip for clip in read_manifest(manifest)]
    done = {clip.path.stem for clip in clips + skipped}
    paths = [path for path in audio_files(args.folder) if path.stem not in done]
    random.Random(0).shuffle(paths)
    teacher = Teacher()
    for start in range(0, len(paths), _CLIPS_PER_SAVE):
        clips += teacher.label(paths[start : start + _CLIPS_PER_SAVE])
        write_manifest(args.manifest, clips)
        print(f"{len(clips)} clips labelled", flush=True)


if __name__ == "__main__":
    main()
