"""Our beam search beside Coqui's, on the same probabilities from `en-small` and the same scorer."""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.contest import RATE, Entrant, contest, pcm
from edgestt.evaluate.manifest import read_manifest
from edgestt.families.load import load_model
from edgestt.families.model import TwoPassModel
from edgestt.lm.load import open_scorer
from edgestt.pipeline.clock import Clock
from edgestt.pipeline.engines import start_ctc_engine
from edgestt.placement.board import detect
from edgestt.placement.placement import Placement


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("scorer", type=Path)
    parser.add_argument("alphabet", type=Path)
    parser.add_argument("--python", required=True, help="a Python 3.10 with coqui-stt-ctcdecoder 1.4.0 and numpy<2")
    args = parser.parse_args()

    entries, model = read_manifest(args.manifest), load_model("en-small")
    assert isinstance(model, TwoPassModel)
    engine = start_ctc_engine(model.first_pass, Placement(model, detect()))
    clips, probabilities = [pcm(entry.path) for entry in entries], []
    for clip in clips:
        stream = engine.probabilities(live=False, clock=Clock())
        probabilities.append(np.concatenate([*stream.push(clip / np.float32(32768)), *stream.finish()]))
    scorer = open_scorer(args.scorer, model.alphabet)
    theirs = {"scorer": str(args.scorer), "alphabet": str(args.alphabet), "alpha": scorer.alpha, "beta": scorer.beta}
    entrants = [
        Entrant("coqui-stt-ctcdecoder, beam 500", "ctcdecoder", theirs, args.python),
        Entrant("edgestt, defaults", "search", {"scorer": str(args.scorer)}),
    ]
    contest(entrants, probabilities, [entry.sentence for entry in entries], sum(map(len, clips)) / RATE)


if __name__ == "__main__":
    main()
