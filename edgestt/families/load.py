"""Turn what a user gives to `--model` into a model. This is the last place that knows of families."""

import os
from pathlib import Path

from edgestt.errors import ModelError
from edgestt.families import catalogue
from edgestt.families.folder import DESCRIPTION, WEIGHTS, load_folder, loading
from edgestt.families.model import Model
from edgestt.families.parakeet_sources import is_parakeet_folder, load_parakeet_folder
from edgestt.families.plain_whisper import load_whisper_folder
from edgestt.families.whisper_folder import WhisperFolder, other_whisper_format


def load_model(choice: str | os.PathLike[str]) -> Model:
    """`choice` is a name from the catalogue, a model folder, a Whisper's or Parakeet's folder, or a Coqui file."""
    entries = catalogue.entries()
    if isinstance(choice, str) and choice in entries:
        return entries[choice].load()
    path = Path(choice)
    if not os.path.exists(path):
        raise ModelError(f"{path}: no such model; give a file, a folder or one of {', '.join(entries)}")
    if os.path.exists(path / DESCRIPTION) or os.path.exists(path / WEIGHTS):
        return load_folder(path)
    folder = path.parent if path.name.startswith("model") and ".safetensors" in path.name else path
    if is_parakeet_folder(folder):
        return load_parakeet_folder(folder)
    if path.suffix == ".nemo":
        raise ModelError(f"{path}: it is a NeMo archive; use parakeet, or a folder that transformers has saved")
    whisper = WhisperFolder(folder)
    if whisper.has_weights:
        return load_whisper_folder(whisper)
    if not list(path.glob("*.tflite")):
        with loading(path.parent):
            other_format = other_whisper_format(path)
        if other_format:
            raise ModelError(f"{path}: {other_format}")
        if os.path.exists(path / "config.json"):
            raise ModelError(f"{path}: it has no weights; a Whisper must be saved by transformers, as safetensors")
    from edgestt.families.coqui_files import load_coqui_file, load_coqui_folder

    return load_coqui_folder(path) if path.is_dir() else load_coqui_file(path)
