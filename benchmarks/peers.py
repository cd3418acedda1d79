"""`en-small` beside PocketSphinx and Whisper tiny."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.contest import RATE, Entrant, contest, pcm
from edgestt.evaluate.manifest import read_manifest


def _convert_whisper(folder: str) -> None:
    from ctranslate2.converters import TransformersConverter

    converter = TransformersConverter("openai/whisper-tiny", copy_files=["tokenizer.json"])
    converter.convert(folder, quantization="int8", force=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--only", nargs="+", default=["edgestt", "pocketsphinx", "whisper"], help="engines to run")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take one clip in N")
    args = parser.parse_args()

    entries = read_manifest(args.manifest)[:: args.every]
    clips = [pcm(entry.path) for entry in entries]
    with tempfile.TemporaryDirectory() as folder:
        if "whisper" in args.only:
            _convert_whisper(folder)
        entrants = [
            Entrant("edgestt", "edgestt"),
            Entrant("PocketSphinx", "pocketsphinx"),
            Entrant("Whisper tiny, int8, greedy", "whisper", {"folder": folder}),
        ]
        chosen = [each for each in entrants if each.engine in args.only]
        contest(chosen, clips, [entry.sentence for entry in entries], sum(map(len, clips)) / RATE)


if __name__ == "__main__":
    main()
