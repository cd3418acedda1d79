"""Turn what a user gives to `--model` into a model. This is the last place that knows of families."""

import os
from pathlib import Path

from edgestt.errors import ModelError
from edgestt.families import catalogue, plain_whisper
from edgestt.families.folder import DESCRIPTION, WEIGHTS, load_folder
from edgestt.families.model import Model


def load_model(choice: str | os.PathLike[str]) -> Model:
    """`choice` is a name from the catalogue, a model folder, a Whisper's folder, or a DeepSpeech or Coqui file."""
    entries = catalogue.entries()
    if isinstance(choice, str) and choice in entries:
        return entries[choice].load()
    path = Path(choice)
    if not os.path.exists(path):
        raise ModelError(f"{path}: no such model; give a file, a folder or one of {', '.join(entries)}")
    if os.path.exists(path / DESCRIPTION) or os.path.exists(path / WEIGHTS):
        return load_folder(path)
    if path.name == plain_whisper.WEIGHTS or os.path.exists(path / plain_whisper.WEIGHTS):
        return plain_whisper.load_whisper_folder(path if path.is_dir() else path.parent)
    if os.path.exists(path / "config.json") and not list(path.glob("*.tflite")):
        raise ModelError(f"{path}: a Whisper must be saved by transformers, as one {plain_whisper.WEIGHTS}")
    from edgestt.families.coqui_files import load_coqui_file, load_coqui_folder

    return load_coqui_folder(path) if path.is_dir() else load_coqui_file(path)
