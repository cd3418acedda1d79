"""`en-small`: our weights ship in the package, and Whisper's encoder is fetched and converted once."""

import fcntl
import json
import logging
import os
import shutil
from pathlib import Path

import numpy as np

import edgestt.models
from edgestt.errors import ModelError
from edgestt.families.folder import ENCODER, ENCODER_STAMP, load_folder
from edgestt.families.model import Model
from edgestt.system.files import cache_folder, replacing, writable_cache_path
from edgestt.system.sealed import is_intact, write_sealed

NAME = "en-small"
SHIPPED = Path(edgestt.models.__file__).parent / NAME

_WEIGHTS_URL = "{}/openai/whisper-base/resolve/e37978b90ca9030d5170a5c07aadb050351a65bb/model.safetensors"
# The file's index and the encoder's tensors are all that we need of its 290 MB.
_INDEX_SPAN = range(28_256)
_INDEX_SHA256 = "29c33ac9ad2b990256d6a6765534c02edd89ddae6b92e1d6fa190a910fda2248"
_TENSORS_SPAN = range(208_041_568, 290_403_936)
_TENSORS_SHA256 = "8b102503cb59a289da2992a8dad50eac9b648f5ce2558aafead2f99747845ce7"

_log = logging.getLogger(__name__)


def ready_encoder() -> Path | None:
    """The one built into the wheel, or else the cached one, if it is whole."""
    places = (SHIPPED / ENCODER, cache_folder() / "models" / NAME / ENCODER)
    return next((path for path in places if is_intact(path, ENCODER_STAMP)), None)


def load_default() -> Model:
    return load_folder(SHIPPED, ready_encoder() or assemble_folder() / ENCODER)


def load_without_encoder() -> Model:
    """Enough for all but running its front end, and with no download."""
    return load_folder(SHIPPED)


def assemble_folder() -> Path:
    """Make the whole model in the cache, as a folder that can be copied to another machine."""
    encoder = writable_cache_path(f"models/{NAME}/{ENCODER}")
    try:
        with (encoder.parent.parent / f".{NAME}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            for shipped in SHIPPED.iterdir():
                with replacing(encoder.with_name(shipped.name)) as draft:
                    shutil.copyfile(shipped, draft)
            if not is_intact(encoder, ENCODER_STAMP):
                _fetch_encoder(encoder)
    except OSError as error:
        raise ModelError(f"cannot write the model to {encoder.parent}: {error.strerror}") from error
    return encoder.parent


def _fetch_encoder(path: Path) -> None:
    from edgestt.families.whisper import encoder_graph
    from edgestt.system.download import download
    from edgestt.tflite.writer import serialise

    url = _WEIGHTS_URL.format(os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/"))
    why = "The cached encoder is damaged" if path.exists() else "First use"
    _log.info("%s: fetching the encoder of openai/whisper-base (82 MB) into %s", why, path.parent)
    index_path, tensors_path = path.with_name("whisper.index"), path.with_name("whisper.tensors")
    try:
        download(url, index_path, _INDEX_SHA256, _INDEX_SPAN)
        download(url, tensors_path, _TENSORS_SHA256, _TENSORS_SPAN)
    except ModelError as error:
        raise ModelError(
            f"{NAME} needs its encoder, but {error}. Connect once, or run `edgestt models get {NAME}` on a "
            "connected machine, copy the folder that it prints, and give that to --model"
        ) from error
    index = json.loads(index_path.read_bytes()[8:])

    def read(name: str) -> np.ndarray:
        entry = index[f"model.encoder.{name}"]
        start, stop = (offset + len(_INDEX_SPAN) - _TENSORS_SPAN.start for offset in entry["data_offsets"])
        return np.fromfile(tensors_path, "<f4", (stop - start) // 4, offset=start).reshape(entry["shape"])

    write_sealed(path, [serialise(encoder_graph(read))], ENCODER_STAMP)
    index_path.unlink()
    tensors_path.unlink()
