"""Parakeet from the hub, or from a user's folder. It is converted a part at a time, so an interrupted run resumes."""

import functools
import gc
import hashlib
import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgestt.errors import ModelError
from edgestt.families import parts
from edgestt.families.conversion import load_converted
from edgestt.families.folder import DESCRIPTION, VERSION, loading
from edgestt.families.hub_model import HubModel
from edgestt.families.model import Model
from edgestt.families.safetensors import WEIGHTS, Tensors, weight_files
from edgestt.families.transducer_folder import describe_transducer, part_names
from edgestt.system.memory import return_freed_memory
from edgestt.system.progress import progress_bar
from edgestt.text.scripts import scripts_in

_LANGUAGE_LIST = "bg cs da de el en es et fi fr hr hu it lt lv mt nl pl pt ro ru sk sl sv uk"
LANGUAGES = tuple(_LANGUAGE_LIST.split())
_CONFIG, _TOKENIZER = _TEXT_FILES = ("config.json", "tokenizer.json")
_MODEL_TYPE = "parakeet_tdt"

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ParakeetDownload(HubModel):
    """`checksums` has the SHA-256 of each text file, of the weights' index and of each part."""

    index_bytes: int
    checksums: dict[str, str]

    languages = LANGUAGES
    can_translate = False

    def _is_whole(self, place: Path) -> bool:
        return _is_whole(place)

    def _fetch_into(self, place: Path) -> None:
        from edgestt.families.parakeet import prefixes
        from edgestt.system.download import hub_url, read_url

        def fetch(name: str, file: str, spans: list[range] | list[None], done: float = 0) -> list[bytes]:
            url, digest, contents = hub_url(self.repository, self.revision, file), hashlib.sha256(), []
            for span in spans:
                contents.append(read_url(url, span, lambda megabytes, _: progress(done + megabytes, self.megabytes)))
                digest.update(contents[-1])
            if digest.hexdigest() != self.checksums[name]:
                raise ModelError(
                    f"{url}: the SHA-256 of its {name} is {digest.hexdigest()}, not {self.checksums[name]}"
                )
            return contents

        def tensors_of(part: str) -> Tensors:
            earlier = list(spans)[: list(spans).index(part)]
            done = sum(len(span) for each in earlier for span in spans[each]) / 1e6
            return index.holding(dict(zip(spans[part], fetch(part, WEIGHTS, spans[part], done), strict=True)))

        with progress_bar(self.name, "MB") as progress:
            config, tokenizer = (json.loads(fetch(name, name, [None])[0]) for name in _TEXT_FILES)
            header = fetch("index", WEIGHTS, [range(self.index_bytes)])[0]
            index = Tensors.of_span(header, place / WEIGHTS, first_byte=0)
            spans = {part: index.spans(beginnings) for part, beginnings in prefixes(config).items()}
            _convert(config, tokenizer, tensors_of, place, self.name)


def is_parakeet_folder(path: Path) -> bool:
    if not (path / _CONFIG).is_file():
        return False
    with loading(path):
        return str(json.loads((path / _CONFIG).read_bytes()).get("model_type")).startswith("parakeet")


def load_parakeet_folder(path: Path) -> Model:
    def files() -> list[Path]:
        if missing := [name for name in _TEXT_FILES if not (path / name).exists()]:
            raise ModelError(f"it has no {missing[0]}; save its processor there too, or copy that from the original")
        return [*weight_files(path), *(path / name for name in _TEXT_FILES)]

    def convert(place: Path) -> None:
        config, tokenizer = (json.loads((path / name).read_bytes()) for name in _TEXT_FILES)
        tensors = Tensors.of_files(weight_files(path))
        _log.info("First use: converting %s into %s", path, place)
        _convert(config, tokenizer, lambda part: tensors, place, path.resolve().name)

    return load_converted(path, files, convert, _is_whole)


def _convert(
    config: dict[str, Any], tokenizer: dict[str, Any], tensors_of: Callable[[str], Tensors], place: Path, name: str
) -> None:
    from edgestt.families.parakeet import Parakeet, prefixes

    encoder = config["encoder_config"]
    if config["model_type"] != _MODEL_TYPE:
        raise ModelError(f"it is a {config['model_type']}; of Parakeet's forms, only {_MODEL_TYPE} runs")
    if (config["hidden_act"], encoder["hidden_act"], encoder["subsampling_conv_stride"]) != ("relu", "silu", 2):
        raise ModelError("its activations or its strides are not Parakeet's")
    for part in prefixes(config):
        if not parts.has_network(place, part):
            parts.save_network(place, part, Parakeet(tensors_of(part), config).part(part))
            gc.collect()  # Cycles hold the part's floats, and too few objects are made to set the collector off.
            return_freed_memory()
    numbered = {number: piece for piece, number in tokenizer["model"]["vocab"].items()}
    pieces = [_written(numbered[number]) for number in range(config["blank_token_id"])]
    is_multilingual = {"Cyrillic", "Greek"} <= scripts_in("".join(pieces))
    transducer = describe_transducer(encoder["num_mel_bins"], encoder["num_hidden_layers"], config["durations"], pieces)
    fields = {"version": VERSION, "name": name, "languages": LANGUAGES if is_multilingual else ()}
    parts.write_json(place / DESCRIPTION, fields | {"transducer": transducer})


def _written(piece: str) -> str:
    """A piece such as <unk> writes nothing."""
    return "" if piece.startswith("<") and piece.endswith(">") else piece.replace("\u2581", " ")


def _is_whole(place: Path) -> bool:
    try:
        blocks = json.loads((place / DESCRIPTION).read_bytes())["transducer"]["blocks"]
    except (OSError, ValueError, LookupError):
        return False
    return all(map(functools.partial(parts.has_network, place), part_names(blocks)))
