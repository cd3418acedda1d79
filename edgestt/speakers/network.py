"""The speaker network: the encoder's two convolutions, and a small head that models/recipe/speakers.py trains."""

import itertools

import numpy as np

from edgestt.features import logmel
from edgestt.network.layers import Positions
from edgestt.network.network import Network

BLOCKS_PER_FRAME = 4
FRAME_SECONDS = BLOCKS_PER_FRAME * logmel.BLOCK_SECONDS
FRAME_SAMPLES = BLOCKS_PER_FRAME * logmel.BLOCK_SAMPLES
PATCHES_PER_FRAME = 2  # A voice changes slowly, so every other patch is enough.
INPUT_WIDTH = PATCHES_PER_FRAME * logmel.PATCH_WIDTH


def convolutions(encoder: Network) -> Network:
    """The layers before the positions are added. Later ones know more of the words, and less of the voice."""
    layers = itertools.takewhile(lambda layer: not isinstance(layer, Positions), encoder.layers)
    return Network(encoder.inputs, tuple(layers), encoder.source)


def speaker_network(encoder: Network, head: Network) -> Network:
    """It gives a vector for each frame. The sum of any frames' vectors is their speaker embedding."""
    layers = (*convolutions(encoder).layers, *head.layers)
    return Network(INPUT_WIDTH, layers, encoder.source, other_sources=(head.source,))


def speaker_inputs(samples: np.ndarray) -> np.ndarray:
    """[frames, INPUT_WIDTH] for a whole number of frames of samples."""
    patches, _ = logmel.patches(samples)
    return patches[:: BLOCKS_PER_FRAME // PATCHES_PER_FRAME].reshape(-1, INPUT_WIDTH)
