"""For a model of a new size: write its folder with an untrained LSTM, so that the other steps can load it by name."""

import argparse
from pathlib import Path

from models.recipe.export import export
from models.recipe.network import Network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="in models/, under its name in the catalogue")
    parser.add_argument("--encoder-width", type=int, required=True, help="that of its Whisper")
    parser.add_argument("--lstm-width", type=int, required=True)
    args = parser.parse_args()
    export(Network(args.encoder_width, args.lstm_width), args.folder)


if __name__ == "__main__":
    main()
