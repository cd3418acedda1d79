"""DeepSpeech and Coqui models as users have them: a file, or a folder with a file and a scorer."""

import logging
from dataclasses import replace
from pathlib import Path

from edgestt.errors import ModelError, naming
from edgestt.families.coqui import read_coqui
from edgestt.families.folder import DESCRIPTION
from edgestt.families.model import CtcModel
from edgestt.families.probe import disagreement
from edgestt.system.files import map_file
from edgestt.tflite.interpreter import is_installed
from edgestt.tflite.schema import FILE_IDENTIFIER

_log = logging.getLogger(__name__)


def load_coqui_folder(folder: Path) -> CtcModel:
    models, scorers = (sorted(folder.glob(pattern)) for pattern in ("[!.]*.tflite", "[!.]*.scorer"))
    if len(models) != 1:
        raise ModelError(f"{folder}: it has no {DESCRIPTION} and {len(models)} .tflite files; name the model's file")
    if len(scorers) > 1:
        _log.warning("%s holds %d scorers; choose one with --scorer", folder, len(scorers))
    return replace(load_coqui_file(models[0]), scorer=scorers[0] if len(scorers) == 1 else None)


def load_coqui_file(path: Path) -> CtcModel:
    with naming(path, ModelError):
        _refuse_other_kinds(path)
        file = read_coqui(path)
        doubt = disagreement(path) if is_installed() else file.doubt
    if file.rebuilt and not doubt:
        return file.rebuilt
    _log.warning("%s: its layout is not one we know (%s), so it runs as it is, on tflite only", path, doubt)
    return file.stock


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
