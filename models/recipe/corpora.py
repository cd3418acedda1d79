"""Find the transcribed clips in a corpus folder or manifest, whatever its layout."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

AUDIO_SUFFIXES = {".wav", ".flac", ".mp3", ".ogg", ".opus"}
UNLABELLED = "(no transcript)"  # As a sentence. Only a teacher's outputs are learned from such a clip.


@dataclass(frozen=True)
class Clip:
    path: Path
    sentence: str
    speaker: str


def audio_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() in AUDIO_SUFFIXES)


def read_manifest(manifest: Path) -> Iterator[Clip]:
    """Tab-separated `path` and `sentence`, as Common Voice and `edgestt eval` have them."""
    with manifest.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            places = [manifest.parent / row["path"], manifest.parent / "clips" / row["path"]]
            for path in [place for place in places if place.exists()][:1]:
                yield Clip(path, row["sentence"], row.get("client_id", row["path"]))


def write_manifest(manifest: Path, clips: list[Clip]) -> None:
    rows = [f"{clip.path.resolve()}\t{clip.sentence}\t{clip.speaker}\n" for clip in clips]
    manifest.parent.mkdir(parents=True, exist_ok=True)
    manifest.write_text("path\tsentence\tclient_id\n" + "".join(rows), encoding="utf-8")


def _common_voice(folder: Path) -> Iterator[Clip]:
    for manifest in sorted([*folder.rglob("validated.tsv"), *folder.rglob("manifest.tsv")]):
        yield from read_manifest(manifest)


def _listed_by_id(folder: Path) -> Iterator[Clip]:
    """LibriSpeech and Kaldi lists (`ID WORDS`), and Sphinx ones (`WORDS (ID)`)."""
    sentences = {}
    for listing in [*folder.rglob("[!.]*.trans.txt"), *folder.glob("*/text")]:
        for line in listing.read_text().splitlines():
            name, sentence = line.split(maxsplit=1)
            sentences[name] = sentence
    for listing in folder.rglob("*.transcription"):
        for sentence, name in re.findall(r"(.*) \((\S+)\)", listing.read_text()):
            sentences[name] = re.sub("</?s>", "", sentence)
    for path in audio_files(folder):
        if path.stem in sentences:
            in_chapter = path.stem.startswith(f"{path.parent.parent.name}-")
            yield Clip(path, sentences[path.stem], (path.parent.parent if in_chapter else path.parent).name)


def _text_beside_audio(folder: Path) -> Iterator[Clip]:
    for path in audio_files(folder):
        if path.with_suffix(".txt").exists():
            yield Clip(path, path.with_suffix(".txt").read_text(), path.parent.name)


def _named_by_folder(folder: Path) -> Iterator[Clip]:
    """Keyword corpora: `WORDS/SPEAKER_take.wav`."""
    for path in audio_files(folder):
        if len(parts := path.relative_to(folder).parts) > 2:
            yield Clip(path, parts[-2], path.stem.split("_")[0])


def find_clips(source: Path) -> list[Clip]:
    if source.is_file():
        return list(read_manifest(source))
    for layout in (_common_voice, _listed_by_id, _text_beside_audio, _named_by_folder):
        if clips := list(layout(source)):
            return clips
    raise SystemExit(f"{source}: found no transcribed audio; docs/training.md lists the layouts")
