"""Optional, after step 1: write a training manifest for untranscribed speech, model-labelled by a two-pass model."""

import argparse
import functools
from multiprocessing import Pool
from pathlib import Path

from edgestt import Recognizer
from edgestt.text.punctuation import has_stop
from models.recipe.corpora import Clip, audio_files, read_manifest, write_manifest
from models.recipe.sentences import HeldOut, spell

_LEAST_CONFIDENCE = 0.5


@functools.cache
def _teacher(model: str) -> Recognizer:
    return Recognizer(model=model, delegate="native", threads=1)


def _label(model: str, path: Path) -> str | None:
    """The words, if the decoder wrote a whole sentence and the LSTM heard much the same."""
    result = _teacher(model).transcribe(path)
    if not has_stop(result.written):
        return None
    if min(segment.confidence for segment in result.segments) < _LEAST_CONFIDENCE:
        return None
    return spell(result.text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("name", help="what to call the corpus")
    parser.add_argument("folder", type=Path, help="short clips; those already prepared are passed over")
    parser.add_argument("--model", default="en-small")
    parser.add_argument("--exclude", type=Path, nargs="+", required=True, help="manifests of the scoring sets")
    args = parser.parse_args()

    manifest = args.work / "training" / f"{args.name}-model-labelled.tsv"
    prepared = {clip.path for other in args.work.glob("*/*.tsv") if other != manifest for clip in read_manifest(other)}
    paths = [path for path in audio_files(args.folder) if path.resolve() not in prepared]
    held_out = HeldOut(args.exclude, args.work.glob("tuning/*.tsv"))
    with Pool() as pool:
        labels = pool.map(functools.partial(_label, args.model), paths, chunksize=20)
    clips = [Clip(path, label, path.name) for path, label in zip(paths, labels, strict=True) if label]
    kept = [clip for clip in clips if clip.sentence not in held_out]
    write_manifest(manifest, kept)
    print(f"{manifest.name}: kept {len(kept)} of {len(paths)}")


if __name__ == "__main__":
    main()
