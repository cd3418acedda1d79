"""Whisper with no LSTM: a size from the catalogue, or a user's own folder. Either is converted once."""

import collections
import logging
from dataclasses import dataclass
from pathlib import Path

from edgestt.families import parts
from edgestt.families.conversion import load_converted
from edgestt.families.folder import DESCRIPTION, save_plain_description
from edgestt.families.hub_model import HubModel
from edgestt.families.model import Model
from edgestt.families.whisper_folder import WhisperFolder
from edgestt.families.whisper_tokens import LANGUAGES
from edgestt.network.layers import CrossAttention
from edgestt.system.memory import require_memory, return_freed_memory

_BASE_MEMORY_MB = 150

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class WhisperDownload(HubModel):
    """`files` has each one's SHA-256, and `alignment_heads` pairs of a layer and a head."""

    files: dict[str, str]
    alignment_heads: list[list[int]]

    @property
    def languages(self) -> tuple[str, ...]:
        return ("en",) if self.name.endswith(".en") else LANGUAGES

    @property
    def can_translate(self) -> bool:
        return len(self.languages) > 1

    def _is_whole(self, place: Path) -> bool:
        return _is_whole(place)

    def _fetch_into(self, place: Path) -> None:
        from edgestt.system.download import download, hub_url

        for name, checksum in self.files.items():
            download(hub_url(self.repository, self.revision, name), place / name, checksum)
        _convert(WhisperFolder(place), place, self.name, self.alignment_heads)
        for name in self.files:
            (place / name).unlink()


def load_whisper_folder(source: WhisperFolder) -> Model:
    def convert(place: Path) -> None:
        _convert(source, place, source.path.resolve().name, source.alignment_heads())

    return load_converted(source.path, source.files, convert, _is_whole)


def _is_whole(place: Path) -> bool:
    return (place / DESCRIPTION).exists() and parts.is_whole(place, "encoder") and parts.is_whole(place, "decoder")


def _convert(source: WhisperFolder, place: Path, name: str, alignment_heads: list[list[int]]) -> None:
    from edgestt.families import whisper

    tensors, vocabulary = source.tensors(), source.vocabulary()
    require_memory(_BASE_MEMORY_MB + tensors.count / 1e6, name, "choose a smaller size")
    _log.info("First use: converting %s into %s", name, place)
    parts.save_network(place, "encoder", whisper.encoder_network(tensors))
    return_freed_memory()
    decoder = whisper.decoder_of(tensors, vocabulary, parts.load_network(place, "encoder"))
    parts.save_decoder(place, decoder)
    layer, heads = _alignment_layer(alignment_heads, decoder.network.each(CrossAttention))
    save_plain_description(place, name, list(decoder.tokenizer.languages) or ["en"], source.language(), layer, heads)
    del decoder
    return_freed_memory()


def _alignment_layer(alignment_heads: list[list[int]], attentions: list[CrossAttention]) -> tuple[int, list[int]]:
    """The one layer with most of the heads that follow the speech. If none are known, all of a late layer."""
    existing = [[layer, head] for layer, attention in enumerate(attentions) for head in range(attention.heads)]
    if not alignment_heads or any(pair not in existing for pair in alignment_heads):  # As after distilling.
        layer = 3 * len(attentions) // 4
        return layer, list(range(attentions[layer].heads))
    ((layer, _),) = collections.Counter(layer for layer, _ in alignment_heads).most_common(1)
    return layer, [head for each, head in alignment_heads if each == layer]
