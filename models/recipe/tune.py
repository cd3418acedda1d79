"""Step 5: choose the scorer's weights on the speakers that were set aside, and write them into it."""

import argparse
import struct
from dataclasses import astuple
from pathlib import Path

import numpy as np

from edgestt.decoding.ctc.segmenter import Segmenter
from edgestt.decoding.settings import DecodingSettings, Endpoints
from edgestt.decoding.vocabulary import Vocabulary
from edgestt.evaluate.metrics import ErrorRates
from edgestt.lm.load import open_scorer
from edgestt.lm.scorer import PACKAGE_MARK, TRAILER, TRAILER_MARK, VERSION, WEIGHTS, Scorer
from edgestt.lm.writer import Weights
from edgestt.system.files import write_whole
from edgestt.text.alphabet import Alphabet
from edgestt.text.spoken import Speller
from models.recipe.dataset import tuning_sets
from models.recipe.design import ALPHABET
from models.recipe.encoder import frozen_encoder
from models.recipe.export import load_network
from models.recipe.train import predict

Heard = list[tuple[str, np.ndarray]]

_BEAM_WIDTH = 64
_FRAME_SECONDS = 0.02
_STEPS = (0.1, 0.5, 0.5)
_DEAREST_LETTER = 4.0  # More would score a little better, by all but barring the words that the scorer lacks.


def word_errors(heard: Heard, scorer: Scorer, weights: Weights) -> ErrorRates:
    scorer.alpha, scorer.beta, scorer.unknown_letter = astuple(weights)
    alphabet, rates = Alphabet.of(ALPHABET), ErrorRates()
    decoder = DecodingSettings(Vocabulary(alphabet, Speller("en"), scorer), _FRAME_SECONDS, _BEAM_WIDTH, Endpoints())
    for sentence, probabilities in heard:
        segmenter = Segmenter.start(decoder)
        segments = segmenter.push(probabilities) + segmenter.end()
        rates.add(sentence, " ".join(segment.text for segment in segments))
    return rates


def _descend(heard: Heard, scorer: Scorer) -> Weights:
    """Step one weight at a time for as long as that helps."""
    best = astuple(Weights())
    tried: dict[tuple[float, ...], float] = {}
    while True:
        moves = [np.round(best + sign * step, 2) for step in np.diag(_STEPS) for sign in (0, 1, -1)]
        for each in {
            tuple(move.tolist()) for move in moves if move[0] > 0 and 0 < move[2] <= _DEAREST_LETTER
        } - tried.keys():
            tried[each] = word_errors(heard, scorer, Weights(*each)).wer
        if tried[best] == min(tried.values()):
            return Weights(*best)
        best = min(tried, key=tried.__getitem__)


def _write_weights(path: Path, weights: Weights) -> None:
    data = bytearray(path.read_bytes())
    struct.pack_into(WEIGHTS, data, data.rindex(PACKAGE_MARK) + len(PACKAGE_MARK), False, weights.alpha, weights.beta)
    struct.pack_into(TRAILER, data, -struct.calcsize(TRAILER), TRAILER_MARK, VERSION, weights.unknown_letter)
    write_whole(path, bytes(data))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path, help="in the work folder")
    parser.add_argument("scorer", type=Path)
    parser.add_argument("--model", default="en-small", help="the model whose encoder to use")
    args = parser.parse_args()

    network, scorer = load_network(args.checkpoint), open_scorer(args.scorer, Alphabet.of(ALPHABET))
    encoder = frozen_encoder(args.model, device="cpu")
    sets = {name: list(predict(encoder, network, clean)) for name, clean in tuning_sets(args.checkpoint.parent).items()}
    weights = _descend([each for heard in sets.values() for each in heard], scorer)
    print(weights)
    for name, heard in sets.items():
        print(f"  {name}: WER {word_errors(heard, scorer, weights).wer:.1%}")
    _write_weights(args.scorer, weights)


if __name__ == "__main__":
    main()
