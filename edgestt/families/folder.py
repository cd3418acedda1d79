"""Our own model format: a folder with model.json, acoustic.npz, encoder.tflite and perhaps a scorer."""

import json
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from edgestt.errors import ModelError
from edgestt.families.model import Model
from edgestt.features.windows import WindowShape
from edgestt.network.layers import Dense, Layer, Lstm, Matrix, check_layers, matrices
from edgestt.pipeline.features import EncodedSpec
from edgestt.system.files import replacing, write_whole
from edgestt.text.alphabet import Alphabet

VERSION = 1
DESCRIPTION = "model.json"
WEIGHTS = "acoustic.npz"
ENCODER = "encoder.tflite"
ENCODER_STAMP = "whisper-base encoder, version 1"
_MOST_WEIGHT_BYTES = 1 << 29


def load_folder(folder: Path, encoder: Path | None = None) -> Model:
    """Read a model's description and weights. Its encoder is not opened."""
    try:
        description = json.loads((folder / DESCRIPTION).read_bytes())
        if description["version"] != VERSION:
            raise ModelError(f"its format is version {description['version']}, not {VERSION}; upgrade edgestt")
        return _model(folder, encoder or folder / ENCODER, description, _arrays(folder / WEIGHTS))
    except FileNotFoundError as error:
        raise ModelError(f"{folder}: not a whole model folder: {Path(error.filename).name} is missing") from error
    except ModelError as error:
        raise ModelError(f"{folder}: {error}") from error
    except (OSError, EOFError, ValueError, LookupError, TypeError, AttributeError, RuntimeError) as error:
        raise ModelError(f"{folder}: the model is damaged ({type(error).__name__}: {error}); copy it again") from error


def _arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > _MOST_WEIGHT_BYTES:
                raise ModelError(f"its weights pass the limit of {_MOST_WEIGHT_BYTES >> 20} MB")
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(f"{damaged} fails its checksum")
        with np.load(path) as arrays:
            return dict(arrays)
    except (zipfile.BadZipFile, zlib.error, MemoryError) as error:
        raise ValueError(f"{WEIGHTS}: {error}") from error


def _model(folder: Path, encoder: Path, description: dict[str, Any], arrays: dict[str, np.ndarray]) -> Model:
    windows = [WindowShape(**description["windows"][kind]) for kind in ("file", "live")]
    offsets = tuple(description["offsets"])
    front_end = EncodedSpec(encoder, windows[0], windows[1], offsets, arrays["mean"], arrays["deviation"])
    layers = tuple(_layer(index, entry, arrays) for index, entry in enumerate(description["layers"]))
    alphabet = Alphabet.of(description["alphabet"])
    check_layers(layers, front_end.width, front_end.frames_per_step * (len(alphabet.labels) + 1))
    scorer = folder / description["scorer"] if description["scorer"] else None
    return Model(str(description["name"]), folder / WEIGHTS, front_end, layers, alphabet, scorer)


def _layer(index: int, entry: dict[str, Any], arrays: dict[str, np.ndarray]) -> Layer:
    def matrix(number: int) -> Matrix:
        return Matrix(arrays[f"{index}.weights{number}"], arrays[f"{index}.scales{number}"])

    if entry["kind"] == "dense":
        return Dense(matrix(0), arrays[f"{index}.bias"], entry["cap"])
    if entry["kind"] == "lstm":
        return Lstm(matrix(0), matrix(1), arrays[f"{index}.bias"], bool(entry["residual"]))
    raise ModelError(f"layer {index + 1} is of the unknown kind {entry['kind']!r}")


def save_folder(folder: Path, model: Model) -> None:
    """Write the description and the weights; the encoder and the scorer are put there by their own steps."""
    front_end = model.front_end
    assert isinstance(front_end, EncodedSpec)
    arrays: dict[str, Any] = {"mean": front_end.mean, "deviation": front_end.deviation}
    for index, layer in enumerate(model.layers):
        arrays[f"{index}.bias"] = layer.bias
        for number, matrix in enumerate(matrices(layer)):
            arrays |= {f"{index}.weights{number}": matrix.weights, f"{index}.scales{number}": matrix.scales}
    description = {
        "version": VERSION,
        "name": model.name,
        "alphabet": [label.decode() for label in model.alphabet.labels],
        "windows": {"file": asdict(front_end.file_windows), "live": asdict(front_end.live_windows)},
        "offsets": front_end.offsets,
        "layers": [
            {"kind": "lstm", "residual": each.residual}
            if isinstance(each, Lstm)
            else {"kind": "dense", "cap": each.cap}
            for each in model.layers
        ],
        "scorer": model.scorer and model.scorer.name,
    }
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / WEIGHTS) as draft:
        np.savez(draft, **arrays)
    fields = ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in description.items())
    write_whole(folder / DESCRIPTION, f"{{\n{fields}\n}}\n".encode())
