"""Turn what a user gives to `--model` into a model."""

import logging
import os
from dataclasses import replace
from pathlib import Path

from edgestt.errors import ModelError, naming
from edgestt.families import catalogue, default
from edgestt.families.folder import DESCRIPTION, ENCODER, ENCODER_STAMP, load_folder
from edgestt.families.model import Model
from edgestt.system.files import map_file
from edgestt.system.sealed import is_intact
from edgestt.tflite.graph import FILE_IDENTIFIER
from edgestt.tflite.interpreter import is_installed

_log = logging.getLogger(__name__)


def load_model(choice: str | os.PathLike[str]) -> Model:
    """`choice` is a name from the catalogue, a model folder, or a DeepSpeech or Coqui file."""
    if choice == default.NAME:
        return default.load_default()
    if isinstance(choice, str) and (entry := catalogue.entries().get(choice)):
        if not entry.is_installed:
            raise ModelError(f"{choice} is not downloaded; run `edgestt models get {choice}`")
        return replace(_load_download(entry.folder), name=choice)
    path = Path(choice)
    if not os.path.exists(path):
        raise ModelError(f"{path}: no such model; give a file, a folder or one of {', '.join(catalogue.entries())}")
    if not path.is_dir():
        return _load_file(path)
    if not os.path.exists(path / DESCRIPTION) and not os.path.exists(path / ENCODER):
        return _load_download(path)
    model = load_folder(path)
    if not is_intact(path / ENCODER, ENCODER_STAMP):
        raise ModelError(f"{path}: {ENCODER} is missing or damaged; `edgestt models get {default.NAME}` makes one")
    return model


def _load_download(folder: Path) -> Model:
    """A folder with one Coqui model, and perhaps one scorer."""
    models, scorers = (sorted(folder.glob(pattern)) for pattern in ("[!.]*.tflite", "[!.]*.scorer"))
    if len(models) != 1:
        raise ModelError(f"{folder}: it has no {DESCRIPTION} and {len(models)} .tflite files; name the model's file")
    if len(scorers) > 1:
        _log.warning("%s holds %d scorers; choose one with --scorer", folder, len(scorers))
    return replace(_load_file(models[0]), scorer=scorers[0] if len(scorers) == 1 else None)


def _load_file(path: Path) -> Model:
    from edgestt.families.coqui import read_coqui
    from edgestt.families.probe import disagreement

    with naming(path, ModelError):
        _refuse_other_kinds(path)
        file = read_coqui(path)
        doubt = disagreement(path) if is_installed() else file.doubt
    if not doubt:
        return file.model
    _log.warning("%s: its layout is not one we know (%s), so it runs as it is, on tflite only", path, doubt)
    return file.as_it_is()


def _refuse_other_kinds(path: Path) -> None:
    start = map_file(path)[:64]
    if start[4:8] == FILE_IDENTIFIER:
        return
    if start.startswith(b"mmap lm"):
        raise ModelError("it is a scorer; give it to --scorer, and the .tflite file to --model")
    if path.suffix in (".pbmm", ".pb"):
        raise ModelError("it is a TensorFlow graph; edgestt needs the .tflite file from the same release")
    if start.startswith(b"version https://git-lfs"):
        raise ModelError("it is a Git LFS pointer, not the model; run `git lfs pull`")
    raise ModelError("it is not a TFLite file; edgestt runs DeepSpeech and Coqui .tflite files, and its own folders")
