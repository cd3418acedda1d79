"""A Whisper's files, as people publish them on Hugging Face."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgestt.errors import ModelError
from edgestt.families.safetensors import SHARD_INDEX, WEIGHTS, Tensors, weight_files
from edgestt.families.whisper_tokens import LANGUAGES, Vocabulary
from edgestt.features.logmel import BANDS
from edgestt.text.languages import NAMES

_TEXT_FILES = ("vocab.json", "tokenizer.json", "added_tokens.json", "generation_config.json")
_FIRST_CONVOLUTION = "model.encoder.conv1.weight"
_FIRST_LANGUAGE_TOKEN = 50_259
_GGML_MARKS = (b"lmgg", b"GGUF")
_USE_INSTEAD = f"use whisper-tiny, whisper-base or whisper-small, or a folder with {WEIGHTS}"


@dataclass(frozen=True)
class WhisperFolder:
    path: Path

    @property
    def has_weights(self) -> bool:
        return (self.path / WEIGHTS).exists() or (self.path / SHARD_INDEX).exists()

    def files(self) -> list[Path]:
        """All that a conversion reads."""
        return [*weight_files(self.path), *(self.path / name for name in _TEXT_FILES if (self.path / name).exists())]

    def tensors(self) -> Tensors:
        tensors = Tensors.of_files(weight_files(self.path))
        if _FIRST_CONVOLUTION not in tensors:
            raise ModelError("its weights are not a whole Whisper in the layout of transformers")
        if tensors.shape(_FIRST_CONVOLUTION)[1] != BANDS:
            raise ModelError(
                "it is Whisper large-v3, turbo or a model made from them, which is too large for a board "
                "and needs its audio padded to 30 s; use whisper-small"
            )
        return tensors

    def vocabulary(self) -> Vocabulary:
        tokenizer = self._json("tokenizer.json")
        pieces = self._json("vocab.json") or tokenizer.get("model", {}).get("vocab")
        if not pieces:
            raise ModelError("it has neither vocab.json nor tokenizer.json; copy one from the original Whisper")
        added = {token["content"]: token["id"] for token in tokenizer.get("added_tokens", [])}
        return Vocabulary(pieces=dict(pieces), added=added | self._json("added_tokens.json"))

    def alignment_heads(self) -> list[list[int]]:
        """Pairs of a layer and a head. A distilled model keeps its teacher's list, and may lack what it names."""
        return list(self._json("generation_config.json").get("alignment_heads") or [])

    def language(self) -> str | None:
        """The one that it was tuned for. It may be given as a name, a code, a token or a token's number."""
        settings = self._json("generation_config.json")
        if stated := settings.get("language"):
            plain = str(stated).strip("<|>").lower()
            return next((code for code, name in NAMES.items() if name == plain), plain)
        forced = dict(settings.get("forced_decoder_ids") or [])
        return dict(enumerate(LANGUAGES, _FIRST_LANGUAGE_TOKEN)).get(forced.get(1, 0))

    def _json(self, name: str) -> dict[str, Any]:
        path = self.path / name
        return dict(json.loads(path.read_bytes())) if path.exists() else {}


def other_whisper_format(path: Path) -> str | None:
    """If a file, or one in a folder, holds a Whisper in a form that we do not read: what it is, and what to use."""
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return next(
        filter(None, (_other_format(file) for file in files if os.access(file, os.R_OK) and file.is_file())), None
    )


def _other_format(file: Path) -> str | None:
    with file.open("rb") as opened:
        start = opened.read(4)
    if file.name.startswith(("adapter_config.", "adapter_model.")):
        return "it is a LoRA adapter, not a whole model; merge it with PEFT's merge_and_unload(), and save_pretrained()"
    if start in _GGML_MARKS:
        return f"it is a ggml model, for whisper.cpp; {_USE_INSTEAD}"
    if file.name.startswith("pytorch_model"):
        return f"its weights are a PyTorch pickle; load it in transformers, and save_pretrained() writes {WEIGHTS}"
    if file.suffix in (".pt", ".pth"):
        return f"it is a PyTorch checkpoint, as openai-whisper saves them; {_USE_INSTEAD}"
    if file.name == "model.bin":
        return f"it is a CTranslate2 model, for faster-whisper; {_USE_INSTEAD}"
    return None
