"""Our own model format: a folder with model.json and the weights. docs/formats.md describes it."""

import contextlib
import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from edgestt.errors import ModelError
from edgestt.families import parts
from edgestt.families.averaging import ADAPTERS, with_averaged_pairs
from edgestt.families.classifiers import classifiers_in
from edgestt.families.lora import LORA, with_lora
from edgestt.families.model import (
    CtcModel,
    Decoder,
    EncodedFeatures,
    EncoderDecoderModel,
    Model,
    Transducer,
    TransducerModel,
    TwoPassModel,
)
from edgestt.families.subspace import SUBSPACE, with_subspace
from edgestt.families.transducer_folder import load_transducer
from edgestt.features.logmel import PATCH_WIDTH
from edgestt.features.steps import StepSpec
from edgestt.features.windows import LONGEST_RUN, WindowShape
from edgestt.network.description import describe, from_description
from edgestt.network.layers import CrossAttention, Positions
from edgestt.network.network import Network
from edgestt.system.archive import map_archive, write_archive
from edgestt.text.alphabet import Alphabet

# Version 3 lacks transducers and the subspace. Version 2 also lacks averaged pairs, adapters, `one_pass_after`, the
# windows' `silence`, untied embeddings and speakers.
VERSION = 4
DESCRIPTION = "model.json"
WEIGHTS = "acoustic.npz"
SPEAKER_HEAD = "speakers"
SCORER = "scorer"


@contextlib.contextmanager
def loading(folder: Path) -> Iterator[None]:
    """Turn whatever a missing or damaged file causes into one line."""
    try:
        yield
    except FileNotFoundError as error:
        missing = Path(error.filename).name
        raise ModelError(f"{folder}: {missing} is missing; `edgestt models get` makes a whole folder") from error
    except ModelError as error:
        raise ModelError(f"{folder}: {error}") from error
    except (OSError, EOFError, ValueError, LookupError, TypeError, AttributeError, RuntimeError) as error:
        raise ModelError(f"{folder}: the model is damaged ({type(error).__name__}: {error}); copy it again") from error


def load_folder(folder: Path, find_part: Callable[[str], Path] | None = None) -> Model:
    """Read a model of any version. `find_part` gives the folder that holds a part which this one lacks."""
    with loading(folder):
        description = json.loads((folder / DESCRIPTION).read_bytes())
        if description["version"] == 1:
            from edgestt.families import folder_v1

            description, arrays = folder_v1.upgrade(description, folder / WEIGHTS)
        elif description["version"] == VERSION and "transducer" in description:
            return _transducer_model(folder, description)
        elif description["version"] in (2, 3, VERSION) and description["acoustic"] is None:
            return _plain_model(folder, description)
        elif description["version"] in (2, 3, VERSION):
            arrays = map_archive(folder / WEIGHTS)
        else:
            raise ModelError(f"its format is version {description['version']}, not {VERSION}; upgrade edgestt")
        pooled_layer = description.get("average_pairs_after")
        steps = StepSpec(
            file_windows=WindowShape(**description["windows"]["file"]),
            live_windows=WindowShape(**description["windows"]["live"]),
            offsets=tuple(description["offsets"]),
            mean=arrays["mean"],
            deviation=arrays["deviation"],
            shortest_live_chunk=int(description.get("shortest_live_chunk") or 0) or None,
            one_pass_after=description.get("one_pass_after"),
            stride=2 if pooled_layer else 1,
        )
        alphabet = Alphabet.of(description["alphabet"])
        acoustic = from_description(description["acoustic"], arrays, folder / WEIGHTS)
        if (acoustic.inputs, acoustic.outputs) != (steps.width, steps.frames_per_step * (len(alphabet.labels) + 1)):
            raise ModelError("its acoustic network's sizes do not fit its features and its alphabet")

        def load_encoder() -> Network:
            place = find_part("encoder") if find_part else folder
            with loading(place):
                is_old = description["version"] == 1
                encoder = folder_v1.read_encoder(place) if is_old else parts.load_network(place, "encoder")
            with loading(folder):
                if pooled_layer:
                    adapters = parts.load_network(folder, ADAPTERS) if description.get(ADAPTERS) else None
                    encoder = with_averaged_pairs(encoder, pooled_layer, adapters)
                _check_encoder(encoder, steps)
            return encoder

        def load_decoder() -> Decoder:
            place = find_part("decoder") if find_part else folder
            with loading(place):
                decoder = parts.load_decoder(place)
                if decoder.context.inputs != len(steps.mean):
                    raise ModelError("its decoder does not fit its encoder")
            with loading(folder):
                if description.get(LORA):
                    decoder = with_lora(decoder, folder / f"{LORA}.npz")
                return with_subspace(decoder, folder / f"{SUBSPACE}.npz") if description.get(SUBSPACE) else decoder

        def load_speaker_head() -> Network:
            with loading(folder):
                return parts.load_network(folder, SPEAKER_HEAD)

        name, language = str(description["name"]), str(description["language"])
        features = EncodedFeatures(steps, load_encoder, load_speaker_head if description.get(SPEAKER_HEAD) else None)
        scorer = (find_part(SCORER) if find_part else folder) / description["scorer"] if description["scorer"] else None
        if description.get("decoder"):
            return TwoPassModel(
                name, language, features, acoustic, alphabet, scorer, load_decoder, classifiers_in(folder)
            )
        return CtcModel(name, language, features, acoustic, alphabet, scorer, classifiers_in(folder))


def _plain_model(folder: Path, description: dict[str, Any]) -> Model:
    languages, layer = tuple(map(str, description["languages"])), int(description["timing"]["layer"])
    heads = tuple(map(int, description["timing"]["heads"]))
    stated_language = description.get("language") if description.get("language") in languages else None

    def load_encoder() -> Network:
        with loading(folder):
            encoder = parts.load_network(folder, "encoder")
            if encoder.inputs != PATCH_WIDTH or encoder.stride > 1 or encoder.each(CrossAttention):
                raise ModelError("its encoder does not read Whisper's features")
            return encoder

    def load_decoder() -> Decoder:
        with loading(folder):
            decoder = parts.load_decoder(folder)
            if layer < 0 or not 0 <= min(heads) <= max(heads) < decoder.network.each(CrossAttention)[layer].heads:
                raise ModelError("its decoder lacks the heads that should give the times")
            return decoder

    return EncoderDecoderModel(
        name=str(description["name"]),
        language=languages[0] if len(languages) == 1 else stated_language,
        load_encoder=load_encoder,
        load_decoder=load_decoder,
        languages=languages,
        alignment_layer=layer,
        alignment_heads=heads,
        classifiers=classifiers_in(folder),
    )


def _transducer_model(folder: Path, description: dict[str, Any]) -> Model:
    def load() -> Transducer:
        with loading(folder):
            return load_transducer(folder, description["transducer"])

    languages = tuple(map(str, description["languages"]))
    return TransducerModel(str(description["name"]), languages, load, classifiers_in(folder))


def note_part(folder: Path, part: str) -> None:
    """Say in a folder's description that it now has this optional part."""
    parts.write_json(folder / DESCRIPTION, json.loads((folder / DESCRIPTION).read_bytes()) | {part: True})


def save_plain_description(
    folder: Path, name: str, languages: list[str], language: str | None, layer: int, heads: list[int]
) -> None:
    fields = {"version": VERSION, "name": name, "languages": languages, "language": language, "acoustic": None}
    parts.write_json(folder / DESCRIPTION, fields | {"timing": {"layer": layer, "heads": heads}})


def _check_encoder(encoder: Network, steps: StepSpec) -> None:
    if (encoder.inputs, encoder.outputs, encoder.stride) != (
        PATCH_WIDTH,
        len(steps.mean),
        steps.stride,
    ) or encoder.each(CrossAttention):
        raise ModelError("its encoder does not fit its features and its acoustic network")
    if any(len(each.table) < max(steps.longest_window, LONGEST_RUN) for each in encoder.each(Positions)):
        raise ModelError("its windows are longer than its encoder can run")


def save_folder(
    folder: Path,
    steps: StepSpec,
    network: Network,
    alphabet: Alphabet,
    scorer: str | None,
    average_pairs_after: int,
) -> None:
    """Write an English two-pass model's description and acoustic network. Its other parts come from Whisper."""
    acoustic, arrays = describe(network)
    description = {
        "version": VERSION,
        "name": folder.name,
        "language": "en",
        "alphabet": [label.decode() for label in alphabet.labels],
        "windows": {"file": asdict(steps.file_windows), "live": asdict(steps.live_windows)},
        "shortest_live_chunk": steps.shortest_live_chunk,
        "one_pass_after": steps.one_pass_after,
        "average_pairs_after": average_pairs_after,
        ADAPTERS: (folder / f"{ADAPTERS}.json").exists(),
        "offsets": steps.offsets,
        "acoustic": acoustic,
        "decoder": True,
        LORA: (folder / f"{LORA}.npz").exists(),
        SUBSPACE: (folder / f"{SUBSPACE}.npz").exists(),
        "scorer": scorer,
        SPEAKER_HEAD: (folder / f"{SPEAKER_HEAD}.json").exists(),
    }
    folder.mkdir(parents=True, exist_ok=True)
    write_archive(folder / WEIGHTS, {"mean": steps.mean, "deviation": steps.deviation, **arrays})
    parts.write_json(folder / DESCRIPTION, description)
