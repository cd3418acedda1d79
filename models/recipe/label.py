"""Optional, after step 1: cache untranscribed speech, model-labelled by Whisper base.en. Run it again to resume.

Whisper's decoder reads the very frames that are cached, so each clip is encoded once, and is not augmented. A clip is
kept if an exported model hears much the same.
"""

import argparse
import random
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from ctranslate2 import StorageView
from ctranslate2.converters import TransformersConverter
from ctranslate2.models import Whisper
from tokenizers import Tokenizer

from edgestt.evaluate.metrics import ErrorRates
from edgestt.features.logmel import BLOCK_SAMPLES
from edgestt.pipeline.encoder import Encoder
from models.recipe.augment import load, trim
from models.recipe.corpora import audio_files, read_manifest
from models.recipe.design import FILE_WINDOWS
from models.recipe.features import Example, encode, start_encoder, write_shard
from models.recipe.network import Network
from models.recipe.sentences import HeldOut, spell
from models.recipe.train import greedy_text, predict

_PROMPT = ("<|startoftranscript|>", "<|notimestamps|>")
_PADDED_FRAMES = 1500
_SHARD_CLIPS = 192
_BATCH_CLIPS = 32
_MOST_TOKENS = 64
_SILENT_FRAMES = 260  # With far fewer after the speech, the decoder says the sentence over and over.
_MOST_DISAGREEMENT = 0.35  # Of the characters.


class _Teacher:
    """Whisper base.en's decoder in int8. It may not write digits, so it spells numbers out."""

    def __init__(self, encoder: Encoder, speech: np.ndarray) -> None:
        with tempfile.TemporaryDirectory() as folder:
            converter = TransformersConverter("openai/whisper-base.en", copy_files=["tokenizer.json"])
            converter.convert(folder, quantization="int8", force=True)
            self._model = Whisper(folder, compute_type="int8", intra_threads=1)
            self._tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
        self._prompt = [self._tokenizer.token_to_id(token) for token in _PROMPT]
        pieces = self._tokenizer.get_vocab(with_added_tokens=False)
        self._barred = [-1, *(token for piece, token in pieces.items() if any(map(str.isdecimal, piece)))]
        padded = np.pad(speech[: FILE_WINDOWS.chunk * BLOCK_SAMPLES], (0, _PADDED_FRAMES * BLOCK_SAMPLES))
        self._silence = encoder(padded[: _PADDED_FRAMES * BLOCK_SAMPLES]).values[FILE_WINDOWS.blocks :]

    def _padded(self, frames: np.ndarray, length: int) -> np.ndarray:
        spread = np.linspace(0, len(self._silence) - 1, length - len(frames)).astype(int)
        return np.concatenate([frames, self._silence[spread]], dtype=np.float32)

    def label(self, examples: list[Example]) -> list[Example]:
        length = max(len(example.frames) for example in examples) + _SILENT_FRAMES
        frames = StorageView.from_array(np.stack([self._padded(example.frames, length) for example in examples]))
        results = self._model.generate(
            frames, [self._prompt] * len(examples), beam_size=1, max_length=_MOST_TOKENS, suppress_tokens=self._barred
        )
        texts = [spell(self._tokenizer.decode(result.sequences_ids[0])) or "" for result in results]
        return [replace(example, sentence=text) for example, text in zip(examples, texts, strict=True)]


def agrees(label: str, heard: str) -> bool:
    if not label:
        return False
    rates = ErrorRates()
    rates.add(label, heard)
    return rates.cer <= _MOST_DISAGREEMENT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("name", help="what to call the corpus")
    parser.add_argument("folder", type=Path, help="clips of up to ten seconds; those already prepared are passed over")
    parser.add_argument("--encoder", default="en-small", help="the model whose encoder to use")
    parser.add_argument("--model", type=Path, required=True, help="the exported model that must agree")
    parser.add_argument("--exclude", type=Path, nargs="+", required=True, help="manifests of the scoring sets")
    args = parser.parse_args()
    torch.set_num_threads(1)

    prepared = {clip.path for manifest in args.work.glob("*/*.tsv") for clip in read_manifest(manifest)}
    paths = [path for path in audio_files(args.folder) if path.resolve() not in prepared]
    random.Random(args.name).shuffle(paths)
    held_out = HeldOut(args.exclude, args.work.glob("tuning/*.tsv"))
    encoder, network = start_encoder(args.encoder), Network.from_folder(args.model)
    teacher = _Teacher(encoder, load(paths[0]))
    for at in range(0, len(paths), _SHARD_CLIPS):
        index = args.work / "features" / "training" / f"{args.name}-model-labelled-{at:06}.json"
        if index.exists():
            continue
        sounds = sorted((trim(load(path), 30, margin=15) for path in paths[at : at + _SHARD_CLIPS]), key=len)
        examples = [encode(encoder, FILE_WINDOWS, samples, "") for samples in sounds]
        examples = [example for example in examples if len(example.chunks) == 1]
        batches = [examples[first : first + _BATCH_CLIPS] for first in range(0, len(examples), _BATCH_CLIPS)]
        heard = predict(network, [example for batch in batches for example in teacher.label(batch)])
        kept = [
            each for each, rows in heard if each.sentence not in held_out and agrees(each.sentence, greedy_text(rows))
        ]
        if kept:
            index.parent.mkdir(parents=True, exist_ok=True)
            write_shard(index, kept)
        print(f"{index.name}: kept {len(kept)} of {len(sounds)}", flush=True)


if __name__ == "__main__":
    main()
