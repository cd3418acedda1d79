"""After `finetune`: find the components of the decoder's last state that matter most to its logits."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from edgestt.decoding.attention.state import AttentionDecoder
from edgestt.delegates import start_program
from edgestt.delegates.base import DelegateOptions
from edgestt.families.folder import note_part
from edgestt.families.load import load_model
from edgestt.families.model import Decoder, TwoPassModel
from edgestt.families.subspace import SUBSPACE
from edgestt.features.frames import EncoderFrames
from edgestt.features.logmel import BLOCK_SECONDS
from edgestt.network.layers import Dense
from edgestt.network.network import Subspace
from edgestt.system.archive import write_archive
from models.recipe.decoder_examples import Example
from models.recipe.design import STRIDE
from models.recipe.finetune import load_examples

_RIDGE = 1e-3  # Of the mean variance.


def last_states(decoder: Decoder, examples: list[Example]) -> np.ndarray:
    """What the output layer reads, for each token."""
    networks = (replace(decoder.network, layers=decoder.network.layers[:-1], subspace=None), decoder.context)
    hidden = AttentionDecoder(decoder, *(start_program("native", each, DelegateOptions()) for each in networks))
    states = []
    for example in examples:
        frames = EncoderFrames(example.frames.float().numpy(), 0.0, frame_seconds=STRIDE * BLOCK_SECONDS)
        states.append(hidden.run(example.tokens[:-1], hidden.begin(frames).cache.empty_state)[0])
    return np.concatenate(states)


def fitted(states: np.ndarray, weights: np.ndarray, rank: int) -> Subspace:
    """It has the least squared error in the logits: the weights' principal axes, once the states are whitened."""
    variances, axes = np.linalg.eigh(np.cov(states.T))
    colouring = axes * np.sqrt(variances + _RIDGE * variances.mean())
    strongest = np.linalg.eigh(colouring.T @ np.cov(weights.T) @ colouring)[1][:, -rank:]
    arrays = (states.mean(axis=0), strongest.T @ np.linalg.inv(colouring), colouring @ strongest)
    return Subspace(*(np.ascontiguousarray(each, np.float32) for each in arrays))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the model folder")
    parser.add_argument("examples", type=Path, nargs="+", help="folders that `decoder_examples` wrote")
    parser.add_argument("--rank", type=int, default=256, help="a multiple of 128")
    parser.add_argument("--model", default="en-small", help="the model whose decoder to use")
    args = parser.parse_args()

    if not isinstance(model := load_model(args.model), TwoPassModel):
        raise SystemExit(f"{args.model} has no second pass")
    decoder = model.load_decoder()
    states = last_states(decoder, load_examples(args.examples))
    subspace = fitted(states, decoder.network.each(Dense)[-1].matrix.floats(), args.rank)
    write_archive(args.folder / f"{SUBSPACE}.npz", vars(subspace))
    note_part(args.folder, SUBSPACE)


if __name__ == "__main__":
    main()
