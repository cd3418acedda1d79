"""Step 6: score the checkpoint in PyTorch beside the model that was exported from it, both greedily."""

import argparse
from pathlib import Path

from edgestt import Recognizer
from edgestt.evaluate.metrics import ErrorRates
from models.recipe.corpora import read_manifest
from models.recipe.dataset import clean_batches
from models.recipe.design import FILE_WINDOWS
from models.recipe.encoder import frozen_encoder
from models.recipe.export import load_network
from models.recipe.train import greedy_errors, predict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--model", default="en-small", help="the exported model")
    args = parser.parse_args()

    clips, encoder = list(read_manifest(args.manifest)), frozen_encoder(args.model, device="cpu")
    predictions = predict(encoder, load_network(args.checkpoint), clean_batches(clips, FILE_WINDOWS))
    print(f"PyTorch: WER {greedy_errors(predictions).wer:.2%}")
    for delegate in ("native", "tflite"):
        recognizer = Recognizer(model=args.model, scorer="none", beam_width=1, passes=1, delegate=delegate)
        rates = ErrorRates()
        for clip in clips:
            rates.add(clip.sentence, recognizer.transcribe(clip.path).text)
        print(f"{delegate}: WER {rates.wer:.2%}")


if __name__ == "__main__":
    main()
