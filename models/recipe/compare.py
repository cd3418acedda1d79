"""Step 7: score the float checkpoint beside the int8 model that was exported from it, both greedily."""

import argparse
from pathlib import Path

from edgestt import Recognizer
from edgestt.evaluate.metrics import ErrorRates
from models.recipe.augment import load
from models.recipe.corpora import read_manifest
from models.recipe.design import FILE_WINDOWS
from models.recipe.export import load_network
from models.recipe.features import encode, start_encoder
from models.recipe.train import greedy_errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("manifest", type=Path)
    args = parser.parse_args()

    clips, encoder = list(read_manifest(args.manifest)), start_encoder("en-small")
    examples = [encode(encoder, FILE_WINDOWS, load(clip.path), clip.sentence) for clip in clips]
    print(f"float: WER {greedy_errors(load_network(args.checkpoint), examples).wer:.2%}")
    for delegate in ("native", "tflite"):
        recognizer, rates = Recognizer(scorer="none", beam_width=1, delegate=delegate), ErrorRates()
        for clip in clips:
            rates.add(clip.sentence, recognizer.transcribe(clip.path).text)
        print(f"int8 on {delegate}: WER {rates.wer:.2%}")


if __name__ == "__main__":
    main()
