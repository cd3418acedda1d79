"""The principal components of what a decoder's output layer reads. models/recipe/subspace.py fits them."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from edgestt.errors import ModelError
from edgestt.families.model import Decoder
from edgestt.network.network import Subspace
from edgestt.system.archive import map_archive

SUBSPACE = "subspace"


def with_subspace(decoder: Decoder, path: Path) -> Decoder:
    subspace, width = Subspace(**map_archive(path)), decoder.network.inputs
    arrays, rank = vars(subspace).values(), len(subspace.down)
    if not rank or [each.shape for each in arrays] != [(width,), (rank, width), (width, rank)]:
        raise ModelError(f"{path.name} does not fit the decoder's width")
    if not all(each.dtype == np.float32 and np.isfinite(each).all() for each in arrays):
        raise ModelError(f"{path.name} is damaged; copy it again")
    return replace(decoder, network=replace(decoder.network, subspace=subspace))
